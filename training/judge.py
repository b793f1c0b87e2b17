"""Trains a judge from a run folder: SFT, then DPO against the SFT model."""

import atexit
import gc
import os
import shutil
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from accelerate import PartialState

from decert.data.reader import read_rows
from decert.errors import InputError
from decert.folders.files import sha256_of
from decert.folders.judge import JudgeFolder, JudgeSummary, Provenance
from decert.folders.rows import DpoRow, SftRow
from decert.folders.run import RunFolder
from decert.programs.local import models
from decert.records import digest
from decert.terminal import Terminal
from decert.training import logs
from decert.training.examples import Encoder, Examples
from decert.training.job import Job
from decert.training.ranks import leave, rank, wait_for_all, world_size
from decert.training.readiness import require_trainable
from decert.training.stage import Stage
from decert.training.trainers import dpo_trainer, sft_trainer


def train_judge(job: Job) -> JudgeSummary:
    """Every process runs this, and the first writes the folder."""
    run, folder, settings, seed = RunFolder(job.run), JudgeFolder(job.out), job.settings, job.seed
    built, terminal = run.read_summary(), Terminal(job.quiet or rank() > 0)
    _join_the_others()
    shared = settings.base, settings.lora, settings.max_length, seed, *(["qlora"] if settings.qlora else [])
    sft = Stage("SFT", digest(shared, settings.sft, sha256_of(run.sft)), folder)
    dpo = Stage("DPO", digest(sft.recipe, settings.dpo, sha256_of(run.dpo)), folder)
    finished = folder.summary()
    summary = finished or folder.sft.summary()
    sft.refuse_other_work(summary.sft if summary else None)
    dpo.refuse_other_work(summary.dpo if summary else None)
    if finished and finished.dpo:
        return finished

    tokenizer = require_trainable(settings, world_size(), terminal)
    limit = min(settings.max_length, models.context_length(models.load_model_config(settings.base)))
    encoder = Encoder(tokenizer)
    targets = encoder.examples(run.sft, SftRow, limit)
    pairs = encoder.examples(run.dpo, DpoRow, limit) if settings.dpo.epochs else Examples([], [])
    for path, examples in ((run.sft, targets), (run.dpo, pairs)):
        _tell_of_long_rows(path, examples, limit, terminal)
    if not targets.rows:
        raise InputError(f"{run.sft}: holds no target to train on.")
    keys = {row.pool.id: row.pool.prompt_key() for row in read_rows(run.pools)} if run.pools.exists() else {}
    wait_for_all()  # all have seen the folder as it was

    if summary is None:
        result = sft.run(partial(sft_trainer, targets, tokenizer, settings, seed), targets, folder.sft.path, terminal)
        summary = JudgeSummary(
            base=settings.base,
            prompt=built.judge,
            settings=settings,
            sft=result,
            data=_provenance(keys, built.source, targets),
        )
        if rank() == 0:
            folder.sft.finish(summary)
        gc.collect()  # the trainer's cycles hold the model, and two do not fit a GPU
    if pairs.rows:
        make_trainer = partial(dpo_trainer, pairs, tokenizer, settings, seed, sft_adapter=folder.sft.path)
        result = dpo.run(make_trainer, pairs, folder.path, terminal)
        data = _provenance(keys, built.source, targets, pairs)
        summary = summary.model_copy(update={"settings": settings, "dpo": result, "data": data})
    if rank() == 0:
        if not pairs.rows:
            all_but_summary = shutil.ignore_patterns("judge.json")
            shutil.copytree(folder.sft.path, folder.path, dirs_exist_ok=True, ignore=all_but_summary)
        logs.plot(summary, folder.path / "training.png")
        folder.finish(summary)
        shutil.rmtree(folder.checkpoints, ignore_errors=True)
    return summary


def _join_the_others() -> None:
    if world_size() == 1:
        return
    models.require_devices(int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    PartialState(cpu=models.device().type == "cpu")
    atexit.register(leave)


def _provenance(keys: Mapping[str | None, str], source: str, *trained: Examples) -> Provenance | None:
    """None if the run's pools do not account for every row, as after an edit of its training files."""
    ids = {name for examples in trained for name in examples.ids}
    return Provenance(source=source, prompts=sorted({keys[name] for name in ids})) if ids <= keys.keys() else None


def _tell_of_long_rows(path: Path, examples: Examples, limit: int, terminal: Terminal) -> None:
    if not examples.too_long:
        return
    if not examples.rows:
        raise InputError(
            f"{path}: every row is longer than {limit:,} tokens (train.max_length, or the model's context)"
        )
    terminal.say(f"{path}: {len(examples.too_long):,} rows are longer than {limit:,} tokens, and are left out.")
