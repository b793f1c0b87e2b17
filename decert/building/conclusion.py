"""From a pool's labels to its scores and its selection."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from decert.building.contenders import is_settled
from decert.building.work import Work
from decert.certificate import scores
from decert.certificate.assessment import Assessment
from decert.certificate.form import Certificate, turned
from decert.certificate.labels import Match, ReferenceIssue
from decert.certificate.parser import Invalid
from decert.folders.rows import ReachedIssue, ScoreRow
from decert.selection import Candidate, Selection, select

Fate = Literal["incomplete", "no_issues", "no_valid_judgment", "all_wrong", "no_pair", "outcome_pair", "rationale_pair"]


class Conclusion(NamedTuple):
    scores: list[ScoreRow]
    fate: Fate
    selection: Selection = Selection()


def conclude(work: Work) -> Conclusion:
    rows = [_score_row(work, index) for index in range(len(work.judgments))]
    if work.needs_samples:
        return Conclusion(rows, "incomplete")
    if work.has_no_issue:
        return Conclusion(rows, "no_issues")
    if not (valid := work.valid):
        return Conclusion(rows, "no_valid_judgment")
    if not any(map(work.is_right, valid)):
        return Conclusion(rows, "all_wrong")
    if work.is_scored and not is_settled(work):
        return Conclusion(rows, "incomplete")
    candidates = [
        Candidate(certificate.render(), work.is_right(index), rows[index].quality, index)
        for index, certificate in work.parsed.items()
        if index in valid and (rows[index].quality is not None or not work.is_scored)
    ]
    selection = select(candidates, work.config.selection, work.config.seed)
    if selection.pair is None:
        return Conclusion(rows, "no_pair", selection)
    return Conclusion(rows, "outcome_pair" if selection.pair.kind == "outcome" else "rationale_pair", selection)


def _score_row(work: Work, index: int) -> ScoreRow:
    pool, certificate, found = work.pool, work.certificates[index], work.assessment(index)
    row: dict[str, Any] = {"id": pool.id, "judgment": index, "model": work.judgments[index].model}
    if isinstance(found, Invalid):
        return ScoreRow(**row, swapped=pool.swapped, status="invalid", reason=found.reason)
    assert isinstance(certificate, Certificate)
    row |= {"swapped": pool.swapped, "verdict": turned(certificate.verdict, pool.swapped)}
    row |= known_scores(certificate, found) if work.is_scored else {"claims": list(map(vars, certificate.claims))}
    if pool.issues and work.is_scored and (quality := found.quality.exact) is not None:
        total = scores.total(work.is_right(index), quality, work.config.scoring.quality_weight)
        row |= {"status": "scored", "quality": quality, "total": total}
    elif index in work.failures:
        row |= {"status": "failed", "reason": work.failures[index]}
    else:
        reason = work.interruption or work.reason_not_to_audit or "it cannot change the selection"
        row |= {"status": "skipped", "reason": reason}
    return ScoreRow.model_validate(row)


def known_scores(certificate: Certificate, found: Assessment) -> dict[str, Any]:
    """Every score that the labels at hand fix."""
    fixed = {name: getattr(found, name).exact for name in ("soundness", "coverage", "decision_support")}
    if found.verification is None:
        return {**fixed, "claims": list(map(vars, certificate.claims))}
    support, validity, intervals, _ = found.verification
    claims = [
        {**vars(claim), "support": own, "validity": chain}
        for claim, own, chain in zip(certificate.claims, support, validity, strict=True)
    ]
    return {**fixed, "claims": claims, "intervals": intervals}


def reached(
    issues: Sequence[ReferenceIssue], matches: Sequence[Match], validity: Sequence[float]
) -> list[ReachedIssue]:
    assigned = scores.assignment(issues, matches, validity)
    named = {match.issue - 1 for match in matches if match.value}
    return [
        ReachedIssue(
            **vars(issue),
            covered=assigned[index][1] / issue.importance if index in assigned else 0,
            claim=assigned[index][0] + 1 if index in assigned else None,
            is_named=index in named,
        )
        for index, issue in enumerate(issues)
    ]
