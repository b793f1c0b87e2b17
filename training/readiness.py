"""What a late stage of training would refuse, found before an early one runs."""

from typing import Any

from decert.config.training import TrainSettings
from decert.errors import require_extra
from decert.programs.local import models
from decert.training import logs


def require_trainable(settings: TrainSettings, processes: int) -> Any:
    """Gives the tokenizer."""
    for stage in (settings.sft, settings.dpo):
        stage.batch_size_for(1, processes)
    if settings.qlora:
        require_extra("qlora")
    logs.require_trackers(settings.report_to)
    return models.load_chat_tokenizer(settings.base)
