"""Trains a judge from a run folder: SFT, then DPO against the SFT model."""

import gc
import shutil
from functools import partial
from pathlib import Path

from decert.config.training import TrainSettings
from decert.errors import InputError
from decert.folders.files import sha256_of
from decert.folders.judge import JudgeFolder, JudgeSummary
from decert.folders.rows import DpoRow, SftRow
from decert.folders.run import RunFolder
from decert.folders.summary import JudgePrompt
from decert.programs.local import models
from decert.records import digest
from decert.terminal import Terminal
from decert.training.examples import Examples, read_examples
from decert.training.stage import Stage
from decert.training.trainers import dpo_trainer, sft_trainer


def train_judge(
    run: RunFolder, folder: JudgeFolder, prompt: JudgePrompt, settings: TrainSettings, seed: int, terminal: Terminal
) -> JudgeSummary:
    shared = settings.base, settings.lora, settings.max_length, seed
    sft = Stage("SFT", digest(shared, settings.sft, sha256_of(run.sft)), folder)
    dpo = Stage("DPO", digest(sft.recipe, settings.dpo, sha256_of(run.dpo)), folder)
    finished = folder.summary()
    summary = finished or folder.sft.summary()
    sft.refuse_other_work(summary.sft if summary else None)
    dpo.refuse_other_work(summary.dpo if summary else None)
    if finished and finished.dpo:
        return finished

    tokenizer = models.load_chat_tokenizer(settings.base)
    limit = min(settings.max_length, models.context_length(models.load_model_config(settings.base)))
    targets = read_examples(run.sft, SftRow, tokenizer, limit)
    pairs = read_examples(run.dpo, DpoRow, tokenizer, limit) if settings.dpo.epochs else Examples([], [])
    for path, examples in ((run.sft, targets), (run.dpo, pairs)):
        _tell_of_long_rows(path, examples, limit, terminal)
    if not targets.rows:
        raise InputError(f"{run.sft}: holds no target to train on. {run.summary} says where the rows went.")

    if summary is None:
        result = sft.run(partial(sft_trainer, targets, tokenizer, settings, seed), targets, folder.sft.path, terminal)
        summary = JudgeSummary(base=settings.base, prompt=prompt, settings=settings, sft=result)
        folder.sft.finish(summary)
        gc.collect()  # the trainer's cycles hold the model, and two do not fit a GPU
    if pairs.rows:
        make_trainer = partial(dpo_trainer, pairs, tokenizer, settings, seed, sft_adapter=folder.sft.path)
        result = dpo.run(make_trainer, pairs, folder.path, terminal)
        summary = summary.model_copy(update={"settings": settings, "dpo": result})
    else:
        shutil.copytree(folder.sft.path, folder.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("judge.json"))
    folder.finish(summary)
    shutil.rmtree(folder.checkpoints, ignore_errors=True)
    return summary


def _tell_of_long_rows(path: Path, examples: Examples, limit: int, terminal: Terminal) -> None:
    if not examples.too_long:
        return
    if not examples.rows:
        raise InputError(
            f"{path}: every row is longer than {limit:,} tokens (train.max_length, or the model's context)"
        )
    terminal.say(f"{path}: {len(examples.too_long):,} rows are longer than {limit:,} tokens, and are left out.")
