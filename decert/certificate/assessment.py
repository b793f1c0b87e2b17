"""What the labels at hand say of a certificate's scores: each lies in a range, which every further label narrows."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from decert.certificate import scores
from decert.certificate.form import Certificate
from decert.certificate.graph import chain_validity
from decert.certificate.labels import Match, ReferenceIssue, Support, support_value
from decert.certificate.policy import Policy
from decert.certificate.scores import Interval


class Verification(NamedTuple):
    support: list[float]
    validity: list[float]
    intervals: dict[str, Interval]
    margin: float


class Assessment(NamedTuple):
    soundness: Interval
    coverage: Interval
    decision_support: Interval
    quality: Interval
    verification: Verification | None
    matches: Sequence[Match] | None


def assess(
    certificate: Certificate,
    support: Sequence[Support] | None,
    issues: Sequence[ReferenceIssue] | None,
    matches: Sequence[Match] | None,
    policy: Policy,
    aggregation: Literal["geometric", "arithmetic"],
    tau_loc: float,
) -> Assessment:
    """Raises `InvalidJudgment` if the support shows the certificate to be invalid."""
    claims, verification = certificate.claims, None
    if support is None:
        validity = [1.0] * len(claims)
        soundness, decision_support = Interval(0, 1), Interval(0, _most_decision_support(certificate, policy))
    else:
        own = [support_value(label) for label in support]
        validity = chain_validity(claims, own)
        intervals = scores.intervals(claims, validity, policy, tau_loc)
        verification = Verification(own, validity, intervals, scores.margin(intervals, certificate.verdict, policy))
        soundness = _exactly(scores.soundness(claims, validity, policy))
        decision_support = _exactly(scores.decision_support(verification.margin))
    if not issues:
        coverage = Interval(0, 1)
    elif matches is None:
        coverage = Interval(0, _most_coverage(issues, validity))
    else:
        most = scores.coverage(issues, matches, validity)
        coverage = _exactly(most) if verification else Interval(0, most)
    low, high = (scores.quality(soundness[end], coverage[end], decision_support[end], aggregation) for end in (0, 1))
    return Assessment(soundness, coverage, decision_support, Interval(low, high), verification, matches)


def may_conflict(certificate: Certificate) -> bool:
    """Whether it names different winners for one criterion, which makes it invalid if both are verified (A.3)."""
    results = {(claim.criterion, claim.winner) for claim in certificate.claims if claim.winner}
    return len(results) > len({criterion for criterion, _ in results})


def _exactly(value: float) -> Interval:
    return Interval(value, value)


def _most_decision_support(certificate: Certificate, policy: Policy) -> float:
    """As if, on each criterion, the one result verified were that which best suits the verdict."""
    suits = {certificate.verdict: 2, "tie": 1}
    results = sorted((claim for claim in certificate.claims if claim.winner), key=lambda c: suits.get(str(c.winner), 0))
    best = list({result.criterion: result for result in results}.values())
    intervals = scores.intervals(best, [1] * len(best), policy, tau_loc=1)
    return scores.decision_support(scores.margin(intervals, certificate.verdict, policy))


def _most_coverage(issues: Sequence[ReferenceIssue], validity: Sequence[float]) -> float:
    """As if every claim matched every issue in full."""
    importance = sorted((issue.importance for issue in issues), reverse=True)
    reached = (weight * value for weight, value in zip(importance, sorted(validity, reverse=True), strict=False))
    return math.fsum(reached) / math.fsum(importance)
