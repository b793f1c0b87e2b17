"""A judge folder: a LoRA adapter, with the prompt and policies that it was trained to answer."""

from functools import cached_property
from os import PathLike
from pathlib import Path

from decert.config.training import TrainSettings
from decert.errors import InputError
from decert.folders.files import LOCK_FILE, sha256_of, write_record
from decert.folders.summary import JudgePrompt
from decert.records import Record, digest
from decert.stored import read_record

JUDGE_FORMAT = 1


class StageSummary(Record):
    """`recipe` is a digest of all that decides the stage's result. `history` is TRL's log, one entry a step."""

    recipe: str
    rows: int
    too_long: list[str]
    batch_size: int
    history: list[dict[str, float]]


class Provenance(Record):
    """`prompts` has the key of each prompt that was trained on, so that an evaluation can leave them out."""

    source: str
    prompts: list[str]


class JudgeSummary(Record):
    """The content of judge.json, which is written last, so that it marks a whole judge."""

    format_version: int = JUDGE_FORMAT
    base: str
    prompt: JudgePrompt
    settings: TrainSettings
    sft: StageSummary
    dpo: StageSummary | None = None
    data: Provenance | None = None


class JudgeFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.checkpoints = self.path / "checkpoints"
        self._summary = self.path / "judge.json"

    @property
    def sft(self) -> "JudgeFolder":
        """The judge as it was before DPO."""
        return JudgeFolder(self.path / "sft")

    def summary(self) -> JudgeSummary | None:
        return read_record(self._summary, JudgeSummary) if self._summary.exists() else None

    def read_summary(self) -> JudgeSummary:
        if not (summary := self.summary()):
            raise InputError(f"{self.path}: holds no finished judge (judge.json is missing). Run `decert train`.")
        return summary

    @property
    def has_adapter(self) -> bool:
        """An exported judge has whole weights instead."""
        return (self.path / "adapter_config.json").exists()

    @cached_property
    def weights(self) -> str:
        """A digest that tells this judge from every other, wherever it lies."""
        if not (files := sorted([*self.path.glob("*.safetensors"), *self.path.glob("pytorch_model*.bin")])):
            raise InputError(f"{self.path}: holds no weights (*.safetensors)")
        return digest(*map(sha256_of, files))[:12]

    def finish(self, summary: JudgeSummary) -> None:
        write_record(self._summary, summary)

    def refuse_foreign_files(self) -> None:
        is_ours = self._summary.exists() or self.sft._summary.exists() or (self.checkpoints / "sft/recipe").exists()
        if self.path.is_dir() and not is_ours and any(path.name != LOCK_FILE for path in self.path.iterdir()):
            raise InputError(f"{self.path}: holds other files, which training could replace. Choose a new folder.")
