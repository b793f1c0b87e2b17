"""`decert serve`: vLLM with one or more judges."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from subprocess import Popen

from decert.config.loading import load_config
from decert.config.roles import JurorSettings, served_name
from decert.config.settings import Config
from decert.errors import InputError
from decert.folders.judge import JudgeFolder
from decert.programs.gateway.call import naming
from decert.programs.gateway.served import require_served
from decert.programs.serving.plans import LOOPBACK, for_judges
from decert.programs.serving.vllm import running
from decert.terminal import Terminal


@dataclass(frozen=True)
class Server:
    """`models` has the name under which each judge folder is served."""

    api_base: str
    models: dict[str, str]
    process: Popen[bytes]


@contextmanager
def serve(
    *judges: str | PathLike[str],
    config: Config | None = None,
    host: str = LOOPBACK,
    port: int | None = None,
    options: Sequence[str] = (),
    log: str | PathLike[str] | None = None,
    quiet: bool = False,
) -> Iterator[Server]:
    """Runs vLLM with these judge folders for the length of a `with` block, once each adapter is seen to be in effect.
    `options` go to `vllm serve`."""
    if not judges:
        raise InputError("Name a judge folder to serve.")
    vllm, folders = (config or load_config()).vllm, list(map(JudgeFolder, judges))
    plan = for_judges(folders, port or vllm.judge_port, host)
    vllm = vllm.model_copy(update={"options": [*vllm.options, *options]})
    with running(plan, vllm, None if log is None else Path(log).expanduser(), Terminal(quiet)) as process:
        models = {str(judge): served_name(folder.weights) for judge, folder in zip(judges, folders, strict=True)}
        for name in models.values():
            settings = JurorSettings(model=f"hosted_vllm/{name}", api_base=plan.address)
            with naming("judge", settings):
                require_served(settings, plan.address)
        yield Server(plan.address, models, process)
