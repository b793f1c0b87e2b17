"""What a late stage of training would refuse, and what to know of it, before an early one runs."""

from typing import Any

from decert.config.training import TrainSettings
from decert.errors import require_extra
from decert.programs.local import models
from decert.terminal import Terminal
from decert.training import logs


def require_trainable(settings: TrainSettings, processes: int, terminal: Terminal) -> Any:
    """Gives the tokenizer."""
    for stage in (settings.sft, settings.dpo):
        stage.batch_size_for(1, processes)
    if settings.qlora:
        require_extra("qlora")
    logs.require_trackers(settings.report_to)
    if models.device().type == "cpu":
        what = "training runs" if processes == 1 else f"the {processes} processes train"
        terminal.say(f"No GPU is visible, so {what} on the CPU. That suits only a small base model.")
    return models.load_chat_tokenizer(settings.base)
