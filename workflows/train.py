"""`decert train`: a run folder in, a judge folder out."""

from os import PathLike
from pathlib import Path

from decert.config.loading import load_config
from decert.config.settings import Config
from decert.errors import InputError, require_extra
from decert.folders.files import holding
from decert.folders.judge import JudgeFolder, JudgeSummary
from decert.folders.run import RunFolder
from decert.terminal import Terminal


def train(
    run: str | PathLike[str],
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    base: str | None = None,
    quiet: bool = False,
) -> JudgeSummary:
    """Trains a LoRA judge on the run folder `run`, into the judge folder `out`. Running it again resumes.

    Without a `config` or a ./decert.yaml, the settings are those that the run was built with.
    """
    source, folder, terminal = RunFolder(run), JudgeFolder(out), Terminal(quiet)
    built = source.read_summary()
    config = config or load_config(fallback=built.training_settings)
    base = base or config.train.base
    if (local := Path(base).expanduser()).is_dir():
        base = str(local.resolve())  # the adapter names its base, and may be opened from anywhere
    for path in (source.sft, source.dpo):
        if not path.is_file():
            raise InputError(f"{path}: is missing. Run `decert build` again.")
    folder.refuse_foreign_files()
    require_extra("train")
    if not built.complete:
        terminal.say(f"{source.path} is incomplete: calls failed for {len(built.counts.failures):,} pools.")
    terminal.say(f"Training a judge from {base}.")
    with holding(folder.path):
        from decert.training.judge import train_judge  # TRL takes seconds to import

        settings = config.train.model_copy(update={"base": base})
        return train_judge(source, folder, built.judge, settings, config.seed, terminal)
