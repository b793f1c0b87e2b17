"""The paper's Figure 6, as bars with their intervals."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

from decert.evaluation.perturbations import SCORES
from decert.figure import Figure

_PANELS = {"Single scores": SCORES[:3], "Their means": SCORES[3:]}
_GROUP_WIDTH = 0.8


def plot(rates: Mapping[str, Mapping[str, Figure]], path: Path) -> None:
    canvas = Canvas(figsize=(11, 4), layout="constrained")
    names = [f"{edit.replace(' ', chr(10))}\n(n={by_score[SCORES[0]].prompts})" for edit, by_score in rates.items()]
    panels = canvas.subplots(1, len(_PANELS), sharey=True)
    for axes, (title, scores) in zip(panels, _PANELS.items(), strict=True):
        width = _GROUP_WIDTH / len(scores)
        for index, score in enumerate(scores):
            figures = [by_score[score] for by_score in rates.values()]
            values, *ends = np.array([(each.value, each.low, each.high) for each in figures], dtype=float).T
            places = np.arange(len(rates)) + (index + 0.5) * width - _GROUP_WIDTH / 2
            colour = f"C{SCORES.index(score)}"
            axes.bar(places, values, width, yerr=abs(ends - values), label=score, color=colour, error_kw={"lw": 0.8})
        axes.set(title=title, xticks=range(len(rates)), xticklabels=names, ylim=(0, 1.02))
    panels[0].set_ylabel("Success rate, with its 95% interval")
    canvas.legend(loc="outside lower center", ncols=len(SCORES), frameon=False)
    canvas.savefig(path, dpi=120)
