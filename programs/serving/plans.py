"""Which servers are needed, and on which GPUs."""

import json
import math
import os
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from decert.config.roles import served_name
from decert.errors import InputError
from decert.folders.judge import JudgeFolder
from decert.programs.gateway.cast import Cast

LOOPBACK = "127.0.0.1"

_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)  # that vLLM takes
_MEMORY_SHARE = 0.9


class Plan(NamedTuple):
    """`devices` are those that it may see. None is all."""

    model: str
    port: int
    host: str = LOOPBACK
    options: tuple[str, ...] = ()
    devices: str | None = None

    @property
    def address(self) -> str:
        host = LOOPBACK if self.host in ("0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/v1"


def for_judges(folders: Sequence[JudgeFolder], port: int, host: str = LOOPBACK) -> Plan:
    """Each goes by the digest of its weights, so that no client takes one judge for another."""
    summaries = [folder.read_summary() for folder in folders]
    names = {served_name(folder.weights): folder.path.resolve() for folder in folders}
    if not all(folder.has_adapter for folder in folders):
        if len(folders) > 1:
            raise InputError("A merged judge needs a server to itself. Adapters of one base can share one.")
        return Plan(str(folders[0].path.resolve()), port, host, ("--served-model-name", *names))
    if len(bases := {summary.base for summary in summaries}) > 1:
        raise InputError(f"One server has one base model, and these judges have {' and '.join(sorted(bases))}")
    rank = max(summary.settings.lora.rank for summary in summaries)
    limits = ("--max-lora-rank", str(next((each for each in _LORA_RANKS if each >= rank), rank)))
    modules = (json.dumps({"name": name, "path": str(path)}) for name, path in names.items())
    return Plan(
        bases.pop(), port, host, ("--enable-lora", *limits, "--max-loras", str(len(names)), "--lora-modules", *modules)
    )


def for_roles(cast: Cast) -> list[Plan]:
    """The `hosted_vllm/` models whose address is on this machine."""
    models: dict[int, str] = {}
    for _, settings in cast:
        for address in map(urlsplit, map(str, settings.addresses)):
            is_here = settings.provider == "hosted_vllm" and address.hostname in ("localhost", LOOPBACK)
            if is_here and models.setdefault(port := address.port or 80, settings.name) != settings.name:
                raise InputError(f"{models[port]} and {settings.name} both have port {port}. Give each its own.")
    return [Plan(model, port) for port, model in models.items()]


def placed(plans: Sequence[Plan], gpus: int) -> list[Plan]:
    """The servers take equal shares of the GPUs. Where they are more than the GPUs, they share the memory of each."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = visible.split(",")[:gpus] if visible else list(map(str, range(gpus)))
    neighbours, found = math.ceil(len(plans) / len(devices)), []
    for index, plan in enumerate(plans):
        own = devices[index % len(devices) :: len(plans)] if neighbours == 1 else [devices[index % len(devices)]]
        options = ("--data-parallel-size", str(len(own))) if len(own) > 1 else ()
        shared = ("--gpu-memory-utilization", f"{_MEMORY_SHARE / neighbours:.2f}") if neighbours > 1 else ()
        found.append(plan._replace(options=(*plan.options, *options, *shared), devices=",".join(own)))
    return found
