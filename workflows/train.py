"""`decert train`: a run folder in, a judge folder out."""

from contextlib import nullcontext
from os import PathLike
from pathlib import Path

from decert.config.loading import load_config
from decert.config.settings import Config
from decert.errors import InputError, require_extra
from decert.folders.files import holding
from decert.folders.judge import JudgeFolder, JudgeSummary
from decert.folders.run import RunFolder
from decert.folders.summary import RunSummary
from decert.terminal import Terminal
from decert.training.job import Job
from decert.training.launch import launch
from decert.training.ranks import rank, world_size
from decert.workflows.wording.parts import listed


def train(
    run: str | PathLike[str],
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    base: str | None = None,
    gpus: int | None = None,
    quiet: bool = False,
) -> JudgeSummary:
    """Trains a LoRA judge on the run folder `run`, into the judge folder `out`. Running it again resumes.

    Without a `config` or a ./decert.yaml, the settings are those that the run was built with. With `gpus`, it
    trains in that many processes of its own.
    """
    source, folder, terminal = RunFolder(run), JudgeFolder(out), Terminal(quiet or rank() > 0)
    check_gpus(gpus)
    built = source.read_summary()
    config = config or load_config(fallback=built.training_settings)
    base = anchored(base or config.train.base)
    for path in (source.sft, source.dpo):
        if not path.is_file():
            raise InputError(f"{path}: is missing. Run `decert build` again.")
    if not source.sft.stat().st_size:
        raise InputError(f"{source.sft}: holds no target to train on. {_why_none(built)}")
    if rank() == 0:
        folder.refuse_foreign_files()
    require_extra("train")
    if not built.complete:
        terminal.say(f"{source.path} is incomplete: calls failed for {len(built.counts.failures):,} pools.")
    terminal.say(f"Training a judge from {base}.")
    settings = config.train.model_copy(update={"base": base})
    job = Job(run=source.path, out=folder.path, settings=settings, seed=config.seed, quiet=quiet)
    with holding(folder.path) if rank() == 0 else nullcontext():
        if gpus:
            launch(job, gpus)
            return folder.read_summary()
        from decert.training.judge import train_judge  # TRL takes seconds to import

        return train_judge(job)


def _why_none(built: RunSummary) -> str:
    if not built.counts.zero_quality_targets_left_out:
        return f"The rows: {listed(built.counts.rows)}."
    return (
        "Every pool's best judgment had quality 0. `decert check` shows whether the verifier rejects true claims. To "
        "train on them all the same, build with --set selection.keep_zero_quality=true."
    )


def check_gpus(gpus: int | None) -> None:
    if gpus is not None and gpus < 1:
        raise InputError(f"gpus: should be 1 or more, and is {gpus}")
    if gpus and world_size() > 1:
        raise InputError("gpus: a launcher has started these processes already. Leave out one or the other.")


def anchored(base: str) -> str:
    """An adapter names its base, and may be opened from anywhere."""
    return str(local.resolve()) if (local := Path(base).expanduser()).is_dir() else base
