"""Where a training's losses go: a plot in the judge folder, and any tracker of TRL's."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import MaxNLocator
from transformers.integrations.integration_utils import get_available_reporting_integrations

from decert.errors import ConfigError
from decert.folders.judge import JudgeSummary

_TENSORBOARD_FOLDER = "TENSORBOARD_LOGGING_DIR"


def require_trackers(names: Sequence[str]) -> None:
    installed = get_available_reporting_integrations()
    if missing := [name for name in names if name not in (*installed, "none")]:
        raise ConfigError(
            f"train.report_to: {missing[0]} is not installed. These are: {', '.join(installed) or 'none'}."
        )


@contextmanager
def tracking_in(folder: Path) -> Iterator[None]:
    """TensorBoard's files would lie among the checkpoints, which are deleted at the end."""
    is_ours = os.environ.setdefault(_TENSORBOARD_FOLDER, str(folder)) == str(folder)
    try:
        yield
    finally:
        if is_ours:
            del os.environ[_TENSORBOARD_FOLDER]


def plot(summary: JudgeSummary, path: Path) -> None:
    curves = {"SFT loss": (summary.sft, "loss")}
    if summary.dpo:
        curves |= {"DPO loss": (summary.dpo, "loss"), "DPO reward margin": (summary.dpo, "rewards/margins")}
    canvas = Canvas(figsize=(3.8 * len(curves), 3), layout="constrained")
    for axes, (title, (stage, name)) in zip(
        canvas.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        axes.plot(*([step[key] for step in stage.history] for key in ("step", name)), marker=".", markersize=3, lw=1)
        axes.set(title=title, xlabel="step")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    canvas.savefig(path, dpi=120)
