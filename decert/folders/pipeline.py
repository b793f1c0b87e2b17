"""What `decert run` keeps in a run folder, beside the build."""

from contextlib import closing
from os import PathLike

from pydantic import Field

from decert.errors import InputError
from decert.folders.call_store import CallStore
from decert.folders.files import write_record
from decert.folders.judge import JudgeFolder
from decert.folders.run import RunFolder
from decert.folders.summary import RUN_FORMAT
from decert.folders.workshop import Workshop
from decert.records import Record
from decert.stored import read_record


class Progress(Record):
    """For each finished stage, a digest of all that decided its result."""

    format_version: int = RUN_FORMAT
    stages: dict[str, str] = Field(default_factory=dict)


class PipelineFolder(RunFolder):
    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        self.held_out = self.path / "held-out.jsonl"
        self.programs = self.path / "programs"
        self.checks = self.path / "check"
        self.judge = JudgeFolder(self.path / "judge")
        self.outcome_only = RunFolder(self.path / "outcome-only")
        self.outcome_only_judge = JudgeFolder(self.outcome_only.path / "judge")
        self.evaluation = Workshop(self.path / "eval")
        self.logs = self.path / "logs"
        self._progress = self.path / "run.json"

    def refuse_foreign_files(self) -> None:
        if not self._progress.exists() and self.held_out.exists():
            raise InputError(
                f"{self.path}: is no run folder, and its {self.held_out.name} would be replaced. Choose another."
            )
        self.judge.refuse_foreign_files()

    def recipe_of(self, stage: str) -> str | None:
        return self._stages().get(stage)

    def finish(self, stage: str, recipe: str) -> None:
        write_record(self._progress, Progress(stages={**self._stages(), stage: recipe}))

    def forget_stages(self) -> None:
        """Before their files are replaced."""
        if self._progress.exists():
            write_record(self._progress, Progress())

    def spent_beside(self, stage: Workshop) -> float:
        """The dollars of every other stage."""
        total = 0.0
        for path in self.path.rglob(stage.calls.name):
            if path != stage.calls:
                with closing(CallStore(path)) as store:
                    total += store.spent() + store.unanswered()
        return total

    def _stages(self) -> dict[str, str]:
        return read_record(self._progress, Progress).stages if self._progress.exists() else {}
