"""Figures with 95% intervals, from counts that are kept by prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtr, stdtrit

from decert.figure import Figure, Gain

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
    """`counted` names the prompt of each count."""
    prompts: dict[str, list[Counts]] = defaultdict(list)
    for prompt, counts in counted:
        prompts[prompt].append(counts)
    rows = list(map(summed, prompts.values()))
    names = sorted({name for row in rows for name in row})
    return bootstrapped(statistic, names, np.array([[row[name] for name in names] for row in rows]), paired=paired)


def bootstrapped(statistic: Statistic, names: Sequence[str], table: Any, *, paired: bool = False) -> Figure | None:
    """A bootstrap over the rows of `table`, one a prompt, widened for small samples. None if nothing was counted.

    A bootstrap takes a few labels that all agree for certainty. So unless the statistic is a `paired` difference, the
    interval also spans Jeffreys' for independent counts.
    """
    if not table.size or not np.isfinite(value := _applied(statistic, names, table.sum(0))):
        return None
    size, random = len(table), np.random.default_rng(0)
    if size < (LEAST_PAIRED_PROMPTS if paired else _LEAST_PROMPTS):
        return Figure(value=value, low=None, high=None, prompts=size)
    kinds, repeats = np.unique(table, axis=0, return_counts=True)  # most prompts count alike, and are drawn as one
    sums = _in_parts(lambda draws: random.multinomial(size, repeats / size, draws) @ kinds)
    tail = ndtr(np.sqrt(size / (size - 1)) * stdtrit(size - 1, 0.025))  # Hesterberg's expanded percentile
    ends = [value, *np.nanquantile(_applied(statistic, names, sums), [tail, 1 - tail])]
    if not paired:
        independent = random.gamma(table.sum(0) + 0.5, size=(_DRAWS, len(names)))
        ends += list(np.quantile(_applied(statistic, names, independent), [0.025, 0.975]))
    return Figure(value=value, low=min(ends), high=max(ends), prompts=size)


def tested_gain(statistic: Statistic, names: Sequence[str], before: Any, after: Any) -> Gain | None:
    """The two tables have a row for each prompt. The p-value is that of exchanging the two at random within each."""
    gain, both = _gain_in(statistic), [f"{mark}{name}" for mark in "<>" for name in names]
    if not (figure := bootstrapped(gain, both, table := np.hstack([before, after]), paired=True)):
        return None
    kinds, repeats = np.unique(table, axis=0, return_counts=True)
    change, random = np.roll(kinds, len(names), axis=1) - kinds, np.random.default_rng(0)
    sums = table.sum(0) + _in_parts(lambda draws: random.binomial(repeats, 0.5, (draws, len(kinds))) @ change)
    as_large = np.count_nonzero(abs(_applied(gain, both, sums)) >= abs(figure.value) - 1e-9)
    return Gain(**vars(figure), p_value=(as_large + 1) / (_DRAWS + 1))


def gain_of(statistic: Statistic, pairs: Iterable[tuple[str, Counts, Counts]]) -> Figure | None:
    """How far the second counts of each prompt score above the first."""
    marked = (
        (
            prompt,
            {f"{mark}{name}": count for mark, side in zip("<>", sides, strict=True) for name, count in side.items()},
        )
        for prompt, *sides in pairs
    )
    return figure_of(_gain_in(statistic), marked, paired=True)


def _gain_in(statistic: Statistic) -> Statistic:
    def gain(sums: Mapping[str, Any]) -> Any:
        before, after = ({name[1:]: sums[name] for name in sums if name[0] == mark} for mark in "<>")
        return statistic(after) - statistic(before)

    return gain


def _in_parts(draw: Callable[[int], Any]) -> Any:
    return np.vstack([draw(_DRAWS_AT_ONCE) for _ in range(_DRAWS // _DRAWS_AT_ONCE)])


def _applied(statistic: Statistic, names: Sequence[str], sums: Any) -> Any:
    with np.errstate(invalid="ignore", divide="ignore"):
        return statistic(dict(zip(names, sums.T, strict=True)))
