"""Starts vLLM, waits until it answers, and stops it."""

import os
import shutil
import socket
import subprocess
import sysconfig
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from decert.children import child
from decert.config.settings import VllmSettings
from decert.errors import ConfigError, EndpointError, InputError
from decert.programs.serving.plans import Plan
from decert.terminal import Terminal

_POLL_SECONDS = 0.25
_LOG_LINES = 12
# The first fits the context to the memory at hand, where vLLM would otherwise refuse to start.
_OPTIONS = ("--max-model-len", "auto", "--enable-prompt-tokens-details")


def vllm_program() -> str:
    """Also beside this Python, whose environment need not be active."""
    places = os.pathsep.join([os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")])
    if not (program := shutil.which("vllm", path=places)):
        raise ConfigError(
            'This needs vLLM, and no `vllm` command is found. In a clone of DeCert, run: pip install ".[vllm]"'
        )
    return program


@contextmanager
def running(
    plan: Plan, settings: VllmSettings, log: Path | None, terminal: Terminal
) -> Iterator[subprocess.Popen[bytes]]:
    """With no `log`, its output goes to standard error."""
    if plan.model.startswith("-"):
        raise InputError(f"{plan.model}: is no model's name")
    if own := next((word for word in settings.options if word.partition("=")[0] in ("--host", "--port")), None):
        raise InputError(
            f"{own}: DeCert must know where vLLM listens. Give it to `decert serve` itself, before the --."
        )
    place = ("--host", plan.host, "--port", str(plan.port))
    command = [vllm_program(), "serve", plan.model, *place, *_OPTIONS, *plan.options, *settings.options]
    _require_free(plan)
    terminal.say(f"Starting vLLM with {plan.model} on port {plan.port}." + (f" Its log is {log}." if log else ""))
    variables = {"VLLM_NO_USAGE_STATS": "1", **({"CUDA_VISIBLE_DEVICES": plan.devices} if plan.devices else {})}
    with log.open("wb") if log else nullcontext() as file, child(command, variables, file) as process:
        deadline = time.monotonic() + settings.start_timeout
        while not _is_healthy(plan):
            if process.poll() is not None:
                raise EndpointError(f"vLLM ended with status {process.returncode} before it was ready.{_tail(log)}")
            if time.monotonic() > deadline:
                raise EndpointError(f"vLLM was not ready in time. Raise vllm.start_timeout.{_tail(log)}")
            time.sleep(_POLL_SECONDS)
        yield process


def _require_free(plan: Plan) -> None:
    """Whatever holds the port would pass for the new server."""
    try:
        socket.create_server(
            (plan.host, plan.port), family=socket.AF_INET6 if ":" in plan.host else socket.AF_INET
        ).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"vLLM cannot have port {plan.port} of {plan.host}: {error}") from None


def _is_healthy(plan: Plan) -> bool:
    try:
        build_opener(ProxyHandler({})).open(f"{plan.address.removesuffix('/v1')}/health", timeout=5).close()
    except OSError:
        return False
    return True


def _tail(log: Path | None) -> str:
    if log is None:
        return ""
    with log.open(encoding="utf-8", errors="replace") as lines:
        return f" The end of {log}:\n{''.join(deque(lines, _LOG_LINES)).rstrip()}"
