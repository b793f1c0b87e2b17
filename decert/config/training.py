"""The settings of `decert train`. The defaults are the paper's (B.2)."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from decert.errors import ConfigError
from decert.records import Record

Schedule = Literal["linear", "cosine", "constant_with_warmup"]
Optimizer = Literal["rmsprop", "adamw_torch"]

_PAPER_BATCH_SIZE = 64
_LEAST_STEPS_AN_EPOCH = 16


class LoraSettings(Record):
    rank: int = Field(default=16, ge=1)
    alpha: int = Field(default=32, ge=1)


class StageSettings(Record):
    epochs: int = Field(ge=0)
    learning_rate: float = Field(gt=0)
    schedule: Schedule
    warmup: float = Field(ge=0, lt=1)
    optimizer: Optimizer
    batch_size: int | None = Field(default=None, ge=1)

    def batch_size_for(self, rows: int, processes: int = 1) -> int:
        """Over all processes. Unless set, the paper's batch shrinks for small data, which it would finish within the
        warm-up."""
        if self.batch_size and self.batch_size % processes:
            raise ConfigError(f"train: a batch_size of {self.batch_size} cannot be shared by {processes} processes")
        fitting = max(1, min(_PAPER_BATCH_SIZE, rows // _LEAST_STEPS_AN_EPOCH))
        return self.batch_size or math.ceil(fitting / processes) * processes


class SftSettings(StageSettings):
    epochs: int = Field(default=1, ge=1)
    learning_rate: float = Field(default=2e-4, gt=0)
    schedule: Schedule = "linear"
    warmup: float = Field(default=0.05, ge=0, lt=1)
    optimizer: Optimizer = "rmsprop"


class DpoSettings(StageSettings):
    epochs: int = Field(default=3, ge=0)
    learning_rate: float = Field(default=2e-6, gt=0)
    schedule: Schedule = "cosine"
    warmup: float = Field(default=0, ge=0, lt=1)
    optimizer: Optimizer = "adamw_torch"
    beta: float = Field(default=0.1, gt=0)


class TrainSettings(Record):
    base: str = Field(default="Qwen/Qwen3-8B", min_length=1)
    max_length: int = Field(default=16384, ge=1)
    lora: LoraSettings = LoraSettings()
    sft: SftSettings = SftSettings()
    dpo: DpoSettings = DpoSettings()
    qlora: bool = False
    activation_checkpointing: bool = True
    save_steps: int = Field(default=10, ge=1)
    report_to: Annotated[list[str], BeforeValidator(lambda name: [name] if isinstance(name, str) else name)] = Field(
        default_factory=list
    )
