"""All that one training needs, in a form that can be handed to other processes."""

from pathlib import Path

from decert.config.training import TrainSettings
from decert.records import Record


class Job(Record):
    run: Path
    out: Path
    settings: TrainSettings
    seed: int
    quiet: bool
