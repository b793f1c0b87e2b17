"""Figures with 95% intervals, from counts that are kept by prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from decert.figure import Figure

Counts = Mapping[str, float]
# Of the sums of the counts, by name. It is also given arrays of sums.
Statistic = Callable[[Mapping[str, Any]], Any]

_DRAWS, _DRAWS_AT_ONCE = 2000, 100
_LEAST_PROMPTS = 4
# Fewer differences than these all lean one way by luck more than 1 time in 40.
LEAST_PAIRED_PROMPTS = 6


def share(part: str, rest: str) -> Statistic:
    return lambda sums: sums[part] / (sums[part] + sums[rest])


def summed(all_counts: Iterable[Counts]) -> Counts:
    sums: dict[str, float] = defaultdict(float)
    for counts in all_counts:
        for name, count in counts.items():
            sums[name] += count
    return sums


def figure_of(statistic: Statistic, counted: Iterable[tuple[str, Counts]], *, paired: bool = False) -> Figure | None:
    """A bootstrap over the prompts that `counted` names, widened for small samples. None if nothing was counted.

    A bootstrap takes a few labels that all agree for certainty. So unless the statistic is a `paired` difference, the
    interval also spans Jeffreys' for independent counts.
    """
    prompts: dict[str, list[Counts]] = defaultdict(list)
    for prompt, counts in counted:
        prompts[prompt].append(counts)
    rows = list(map(summed, prompts.values()))
    names = sorted({name for row in rows for name in row})
    table = np.array([[row[name] for name in names] for row in rows])
    if not names or not np.isfinite(value := _applied(statistic, names, table.sum(0))):
        return None
    size, random = len(table), np.random.default_rng(0)
    if size < (LEAST_PAIRED_PROMPTS if paired else _LEAST_PROMPTS):
        return Figure(value=value, low=None, high=None, prompts=size)
    chances = np.full(size, 1 / size)
    sums = np.vstack(
        [random.multinomial(size, chances, _DRAWS_AT_ONCE) @ table for _ in range(_DRAWS // _DRAWS_AT_ONCE)]
    )
    tail = ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, 0.025))  # Hesterberg's expanded percentile
    ends = [value, *np.nanquantile(_applied(statistic, names, sums), [tail, 1 - tail])]
    if not paired:
        independent = random.gamma(table.sum(0) + 0.5, size=(_DRAWS, len(names)))
        ends += list(np.quantile(_applied(statistic, names, independent), [0.025, 0.975]))
    return Figure(value=value, low=min(ends), high=max(ends), prompts=size)


def gain_of(statistic: Statistic, pairs: Iterable[tuple[str, Counts, Counts]]) -> Figure | None:
    """How far the second counts of each prompt score above the first."""

    def gain(sums: Mapping[str, Any]) -> Any:
        before, after = ({name[1:]: sums[name] for name in sums if name[0] == mark} for mark in "<>")
        return statistic(after) - statistic(before)

    marked = (
        (
            prompt,
            {f"{mark}{name}": count for mark, side in zip("<>", sides, strict=True) for name, count in side.items()},
        )
        for prompt, *sides in pairs
    )
    return figure_of(gain, marked, paired=True)


def _applied(statistic: Statistic, names: list[str], sums: Any) -> Any:
    with np.errstate(invalid="ignore", divide="ignore"):
        return statistic(dict(zip(names, sums.T, strict=True)))
