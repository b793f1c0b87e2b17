"""Runs one stage of training to its end, from its last checkpoint if it has one."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import datasets
from transformers import PrinterCallback, TrainerCallback
from transformers.trainer import SCALER_NAME

from decert.errors import DecertError, InputError
from decert.folders.judge import JudgeFolder, StageSummary
from decert.terminal import Terminal
from decert.training.examples import Examples
from decert.training.logs import tracking_in
from decert.training.ranks import rank, wait_for_all, world_size

_LOGGED = ("step", "epoch", "loss", "learning_rate", "rewards/margins", "rewards/accuracies")


class Stage:
    def __init__(self, name: str, recipe: str, folder: JudgeFolder) -> None:
        self.name, self.recipe = name, recipe
        self.checkpoints = folder.checkpoints / name.lower()
        self._folder = folder
        self._recipe_file = self.checkpoints / "recipe"

    def refuse_other_work(self, finished: StageSummary | None) -> None:
        """Work from other data or settings is neither continued nor overwritten."""
        found = finished.recipe if finished else self._last_checkpoint() and self._recipe_file.read_text()
        if found and found != self.recipe:
            raise InputError(
                f"{self._folder.path}: holds {self.name} training from other data or settings. "
                "Choose a new folder, or delete this one."
            )

    def run(
        self, make_trainer: Callable[[Path], Any], examples: Examples, out: Path, terminal: Terminal
    ) -> StageSummary:
        if not (checkpoint := self._last_checkpoint()) and rank() == 0:
            self.checkpoints.mkdir(parents=True, exist_ok=True)
            self._recipe_file.write_text(self.recipe)
        wait_for_all()
        terminal.say(
            f"{self.name} on {len(examples.rows):,} rows" + (f", from {checkpoint.name}" if checkpoint else "")
        )
        datasets.disable_progress_bars()
        with terminal.muting_libraries(), tracking_in(self._folder.path / "tensorboard" / self.name.lower()):
            trainer = make_trainer(self.checkpoints)
        batch_size = trainer.args.gradient_accumulation_steps * world_size()
        self._hold_to_its_batch(batch_size, is_resumed=checkpoint is not None)
        if checkpoint and not trainer.args.fp16:  # a float16 GPU leaves its loss scale, and only another can load it
            (checkpoint / SCALER_NAME).unlink(missing_ok=True)
        trainer.remove_callback(PrinterCallback)  # it writes to standard output
        with terminal.progress(f"{self.name} steps") as advance:
            trainer.add_callback(_Progress(advance))
            trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        if wandb := sys.modules.get("wandb") if "wandb" in trainer.args.report_to else None:
            wandb.finish()  # or the next stage would go on in this one's run
        if not all(weights.isfinite().all() for weights in trainer.model.parameters() if weights.requires_grad):
            for ruined in self.checkpoints.glob("checkpoint-*"):
                shutil.rmtree(ruined, ignore_errors=True)
            raise DecertError(f"{self.name} diverged. Lower train.{self.name.lower()}.learning_rate.")
        if rank() == 0:
            trainer.model.save_pretrained(out)
            trainer.processing_class.save_pretrained(out)
        wait_for_all()
        steps = [entry for entry in trainer.state.log_history if "loss" in entry]
        return StageSummary(
            recipe=self.recipe,
            rows=len(examples.rows),
            too_long=examples.too_long,
            batch_size=batch_size,
            history=[{name: step[name] for name in _LOGGED if name in step} for step in steps],
        )

    def _hold_to_its_batch(self, size: int, is_resumed: bool) -> None:
        """A batch that is not set depends on the processes, and under another one the saved step is another place."""
        file = self.checkpoints / "batch-size"
        if not is_resumed and rank() == 0:
            file.write_text(str(size))
        elif is_resumed and file.exists() and (before := int(file.read_text())) != size:
            raise InputError(
                f"{self._folder.path}: its {self.name} began with batches of {before}, and these processes would take "
                f"{size}. Resume it with as many processes as before."
            )

    def _last_checkpoint(self) -> Path | None:
        """The state file is written last, so a checkpoint that a kill interrupted has no whole one."""
        whole = {}
        for state in self.checkpoints.glob("checkpoint-*/trainer_state.json"):
            with suppress(ValueError):
                whole[json.loads(state.read_bytes())["global_step"]] = state.parent
        return whole[max(whole)] if whole else None


class _Progress(TrainerCallback):
    def __init__(self, advance: Callable[..., None]) -> None:
        self._advance = advance

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._advance(completed=state.global_step, total=state.max_steps)

    on_train_begin = on_step_end
