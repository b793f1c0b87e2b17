"""Each measure of a judge, as counts by pair and a statistic of their sums."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from decert.evaluation.intervals import Statistic
from decert.evaluation.judges.cases import Case
from decert.evaluation.judges.outcome import Outcome

OFFICIAL_NAMES = {"judgebench": "JudgeBench score", "llmbar": "LLMBar accuracy", "rm-bench": "RM-Bench score"}
_RM_BENCH_DOMAINS = {"chat", "code", "math", "safety"}


class Measure(NamedTuple):
    """The mean, over its cells, of a rate. `counts` has a row for each pair, and for each cell two columns: what counts
    for it, and what against. A row of zeros was not measured."""

    counts: Any

    @property
    def names(self) -> list[str]:
        return list(map(str, range(self.counts.shape[1])))

    @property
    def statistic(self) -> Statistic:
        cells = list(zip(self.names[::2], self.names[1::2], strict=True))

        def mean_rate(sums: Mapping[str, Any]) -> Any:
            return sum(sums[hits] / (sums[hits] + sums[misses]) for hits, misses in cells) / len(cells)

        return mean_rate


def benchmark_of(cases: Sequence[Case]) -> str | None:
    names = {case.placement.name if case.placement else None for case in cases}
    return names.pop() if len(names) == 1 else None


def measures_of(cases: Sequence[Case], outcomes: Sequence[Outcome], *, is_whole: bool) -> dict[str, Measure]:
    """`is_whole` is false for one domain of the data."""
    paired = list(zip(cases, outcomes, strict=True))
    # For each order: 1 if right, -1 if wrong, 0 with no verdict.
    signs = np.array([[_sign(verdict, case) for verdict in outcome[:2]] for case, outcome in paired])
    signs = np.where([[case.leads_swapped] for case in cases], signs[:, ::-1], signs)
    right = signs == 1
    measures = {
        "accuracy": _rate(right[:, 0]),
        "swapped_accuracy": _rate(right[:, 1]),
        "swap_agreement": _rate(signs.prod(1) == 1),
        "position_consistent_accuracy": _rate(right.all(1)),
    }
    if official := _official(cases, signs, is_whole):
        measures |= {"official": official, **_by_difficulty(cases, official)}
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome.rates):
        hits, totals = np.array([outcome.rates.get(name, (0, 0)) for outcome in outcomes], dtype=float).T
        measures[name] = _rate(hits, totals)
    return measures


def _official(cases: Sequence[Case], signs: Any, is_whole: bool) -> Measure | None:
    if not (benchmark := benchmark_of(cases)):
        return None
    if benchmark == "judgebench":
        return _rate(signs.sum(1) > 0)
    places = [(case.placement.category, case.placement.level) for case in cases if case.placement]
    domains = sorted({domain for domain, _ in places})
    if benchmark == "rm-bench" and is_whole and set(domains) != _RM_BENCH_DOMAINS:
        return None
    cells = product(domains, ("hard", "normal", "easy") if benchmark == "rm-bench" else (None,))
    both_orders = _rate((signs == 1).mean(1)).counts
    return Measure(np.hstack([both_orders * [[place == cell] for place in places] for cell in cells]))


def _by_difficulty(cases: Sequence[Case], official: Measure) -> dict[str, Measure]:
    """RM-Bench's three levels, each as the mean of the domains."""
    if benchmark_of(cases) != "rm-bench":
        return {}
    by_level = official.counts.reshape(len(cases), -1, 3, 2)
    levels = enumerate(("hard", "normal", "easy"))
    return {f"official_{level}": Measure(by_level[:, :, index].reshape(len(cases), -1)) for index, level in levels}


def _sign(verdict: object, case: Case) -> int:
    return 0 if verdict is None else 1 if verdict == case.winner else -1


def _rate(hits: Any, totals: Any = 1) -> Measure:
    return Measure(np.column_stack([hits, np.maximum(totals - hits.astype(float), 0)]))
