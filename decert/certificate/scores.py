"""The scores of section 3.2, one function an equation. `validity` is always that of Eq. 6, one value a claim."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from decert.certificate.form import Claim, Side
from decert.certificate.labels import Match, ReferenceIssue
from decert.certificate.policy import Policy
from decert.errors import InvalidJudgment

# Values that agree to this many places are equal, so that rounding never moves a decision.
PLACES = 12
SCORES = ("soundness", "coverage", "decision_support", "quality")

_SCALE = {"A": 1, "tie": 0, "B": -1}


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def exact(self) -> float | None:
        return self.high if self.low == self.high else None


def soundness(claims: Sequence[Claim], validity: Sequence[float], policy: Policy) -> float:
    """Eq. 7."""
    weakest = dict.fromkeys(policy.criteria, 1.0)
    for claim, value in zip(claims, validity, strict=True):
        weakest[claim.criterion] = min(weakest[claim.criterion], value)
    return math.prod(math.pow(weakest[name], weight) for name, weight in policy.weights.items())


def coverage(issues: Sequence[ReferenceIssue], matches: Sequence[Match], validity: Sequence[float]) -> float:
    """Eq. 9."""
    covered = (weight for _, weight in assignment(issues, matches, validity).values())
    return math.fsum(covered) / math.fsum(issue.importance for issue in issues)


def assignment(
    issues: Sequence[ReferenceIssue], matches: Sequence[Match], validity: Sequence[float]
) -> dict[int, tuple[int, float]]:
    """For each issue that is covered, its claim and the weight of Eq. 17. Both count from 0."""
    # Every command imports this module, and most would wait half a second for these in vain.
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    weights = np.zeros((len(issues), len(validity)))
    for match in matches:
        issue, claim = match.issue - 1, match.claim - 1
        weights[issue, claim] = max(weights[issue, claim], issues[issue].importance * match.value * validity[claim])
    pairs = zip(*(side.tolist() for side in linear_sum_assignment(weights, maximize=True)), strict=True)
    return {issue: (claim, weight) for issue, claim in pairs if (weight := weights.item(issue, claim))}


def predicate(claim: Claim) -> Interval:
    """A.3: the values of its criterion that a result allows."""
    value = _SCALE[str(claim.winner)]
    return Interval(-1 if claim.bound == "at_most" else value, 1 if claim.bound == "at_least" else value)


def intervals(
    claims: Sequence[Claim], validity: Sequence[float], policy: Policy, tau_loc: float
) -> dict[str, Interval]:
    """Eq. 18: a criterion stays open until a verified result narrows it."""
    found = dict.fromkeys(policy.criteria, Interval(-1, 1))
    for claim, value in zip(claims, validity, strict=True):
        if claim.winner and value >= tau_loc:
            stated, known = predicate(claim), found[claim.criterion]
            found[claim.criterion] = both = Interval(max(stated.low, known.low), min(stated.high, known.high))
            if both.low > both.high:
                raise InvalidJudgment(f"its verified conclusions on {claim.criterion} conflict")
    return found


def margin(intervals: Mapping[str, Interval], verdict: Side, policy: Policy) -> float:
    """Eq. 20: the least support for the verdict among all comparisons that the intervals allow."""
    terms = (
        policy.weights[name] * (_SCALE[verdict] * (low + high) - (high - low)) / 2
        for name, (low, high) in intervals.items()
    )
    return round(math.fsum(terms), PLACES)


def decision_support(margin: float) -> float:
    """Eq. 12."""
    return (1 + margin) / 2


def quality(
    soundness: float, coverage: float, decision_support: float, aggregation: Literal["geometric", "arithmetic"]
) -> float:
    """Eq. 13, or Eq. 25."""
    if aggregation == "arithmetic":
        return (soundness + coverage + decision_support) / 3
    return math.pow(soundness * coverage * decision_support, 1 / 3)


def total(is_right: bool, quality: float, quality_weight: float) -> float:
    """Eq. 14, where `quality_weight` is lambda."""
    return (is_right + quality_weight * quality) / (1 + quality_weight)
