"""The paper's Figure 6, as bars with their intervals."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure as Canvas

from decert.evaluation.auditors.perturbations import SCORES
from decert.evaluation.bars import draw_bars
from decert.figure import Figure

_PANELS = {"Single scores": SCORES[:3], "Their means": SCORES[3:]}


def plot(rates: Mapping[str, Mapping[str, Figure]], path: Path) -> None:
    canvas = Canvas(figsize=(11, 4), layout="constrained")
    names = [f"{edit.replace(' ', chr(10))}\n(n={by_score[SCORES[0]].prompts})" for edit, by_score in rates.items()]
    panels = canvas.subplots(1, len(_PANELS), sharey=True)
    for axes, (title, scores) in zip(panels, _PANELS.items(), strict=True):
        series = {score: [by_score[score] for by_score in rates.values()] for score in scores}
        draw_bars(axes, names, series, colour=SCORES.index(scores[0]))
        axes.set_title(title)
    panels[0].set_ylabel("Success rate, with its 95% interval")
    canvas.legend(loc="outside lower center", ncols=len(SCORES), frameon=False)
    canvas.savefig(path, dpi=120)
