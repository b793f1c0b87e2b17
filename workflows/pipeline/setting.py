"""What the stages of a run share: its folder, its cap and its servers."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from decert.config.settings import VllmSettings
from decert.folders.pipeline import PipelineFolder
from decert.folders.workshop import Workshop
from decert.programs.serving.plans import Plan, placed
from decert.programs.serving.vllm import running
from decert.terminal import Terminal


@dataclass(frozen=True)
class Setting:
    """`vllm` is None if the user runs the servers."""

    folder: PipelineFolder
    terminal: Terminal
    max_cost: float | None
    gpus: int | None
    vllm: VllmSettings | None

    def cap_for(self, stage: Workshop) -> float | None:
        return None if self.max_cost is None else max(0, self.max_cost - self.folder.spent_beside(stage))

    @contextmanager
    def serving(self, plans: Sequence[Plan]) -> Iterator[None]:
        with ExitStack() as servers:
            if self.vllm and plans:
                self.folder.logs.mkdir(parents=True, exist_ok=True)
                for plan in placed(plans, self.gpus or 1):
                    log = self.folder.logs / f"vllm-{plan.port}.log"
                    servers.enter_context(running(plan, self.vllm, log, self.terminal))
            yield
