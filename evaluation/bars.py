"""Figures as grouped bars with their intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from decert.figure import Figure
from decert.terminal import printable

_GROUP_WIDTH = 0.8


def draw_bars(axes: Any, groups: Sequence[str], series: Mapping[str, Sequence[Figure | None]], colour: int = 0) -> None:
    """Each series has a figure for each group. `colour` numbers the first one's."""
    width = _GROUP_WIDTH / len(series)
    for index, (name, figures) in enumerate(series.items()):
        rows = [(each.value, each.low, each.high) if each else (None,) * 3 for each in figures]
        values, *ends = np.array(rows, dtype=float).T
        places = np.arange(len(groups)) + (index + 0.5) * width - _GROUP_WIDTH / 2
        style = {"color": f"C{colour + index}", "error_kw": {"lw": 0.8}}
        axes.bar(places, values, width, yerr=abs(ends - values), label=_literal(name), **style)
    axes.set(xticks=range(len(groups)), xticklabels=list(map(_literal, groups)), ylim=(0, 1.02))


def _literal(name: str) -> str:
    """matplotlib reads text between dollar signs as math, and hides a label that starts with an underscore."""
    return printable(name).replace("$", r"\$").replace("_", "\u200b_", name.startswith("_"))
