"""From a pool's labels to its scores and its selection."""

from typing import Any, Literal, NamedTuple

from decert.building.work import Work
from decert.certificate import scores
from decert.certificate.form import Certificate, other_side
from decert.certificate.graph import chain_validity
from decert.certificate.labels import support_value
from decert.certificate.parser import Invalid
from decert.config.settings import Config
from decert.errors import InvalidJudgment
from decert.folders.rows import ScoreRow
from decert.selection import Candidate, Selection, select

Fate = Literal["incomplete", "no_issues", "no_valid_judgment", "all_wrong", "no_pair", "outcome_pair", "rationale_pair"]


class Conclusion(NamedTuple):
    scores: list[ScoreRow]
    fate: Fate
    selection: Selection = Selection()


def conclude(work: Work, config: Config) -> Conclusion:
    rows = [_score_row(work, index, config) for index in range(len(work.judgments))]
    standing = {index: found for index, found in work.valid.items() if rows[index].status != "invalid"}
    if work.sampling_failure:
        return Conclusion(rows, "incomplete")
    if work.has_no_issue:
        return Conclusion(rows, "no_issues")
    if not standing:
        return Conclusion(rows, "no_valid_judgment")
    if all(certificate.verdict != work.pool.winner for certificate in standing.values()):
        return Conclusion(rows, "all_wrong")
    if any(row.status == "failed" for row in rows):
        return Conclusion(rows, "incomplete")
    candidates = [
        Candidate(certificate.render(), certificate.verdict == work.pool.winner, rows[index].quality)
        for index, certificate in standing.items()
    ]
    selection = select(candidates, config.selection, config.seed)
    if selection.pair is None:
        return Conclusion(rows, "no_pair", selection)
    return Conclusion(rows, "outcome_pair" if selection.pair.kind == "outcome" else "rationale_pair", selection)


def _score_row(work: Work, index: int, config: Config) -> ScoreRow:
    pool, certificate = work.pool, work.certificates[index]
    row = {"id": pool.id, "judgment": index, "model": work.judgments[index].model, "swapped": pool.swapped}
    if isinstance(certificate, Invalid):
        return ScoreRow.model_validate({**row, "status": "invalid", "reason": certificate.reason})
    row["verdict"] = other_side(certificate.verdict) if pool.swapped else certificate.verdict
    try:
        found = _scores(work, index, certificate, config)
    except InvalidJudgment as problem:
        return ScoreRow.model_validate({**row, "verdict": None, "status": "invalid", "reason": str(problem)})
    if "quality" in found:
        row["status"] = "scored"
    elif index in work.failures:
        row |= {"status": "failed", "reason": work.failures[index]}
    else:
        row |= {"status": "skipped", "reason": work.reason_not_to_audit}
    return ScoreRow.model_validate(row | found)


def _scores(work: Work, index: int, certificate: Certificate, config: Config) -> dict[str, Any]:
    """Every score that the labels at hand allow."""
    judgment, claims, policy = work.judgments[index], certificate.claims, work.policy
    if judgment.support is None or work.scope.outcome_only or work.has_no_issue:
        return {"claims": [vars(claim) for claim in claims]}
    support = [support_value(label) for label in judgment.support]
    validity = chain_validity(claims, support)
    intervals = scores.intervals(claims, validity, policy, config.tau_loc)
    soundness = scores.soundness(claims, validity, policy)
    decision_support = scores.decision_support(scores.margin(intervals, certificate.verdict, policy))
    labelled = [
        {**vars(claim), "support": own, "validity": chain}
        for claim, own, chain in zip(claims, support, validity, strict=True)
    ]
    found = {"claims": labelled, "intervals": intervals, "soundness": soundness, "decision_support": decision_support}
    if judgment.matches is None or not work.pool.issues:
        return found
    coverage = scores.coverage(work.pool.issues, judgment.matches, validity)
    quality = scores.quality(soundness, coverage, decision_support, config.scoring.aggregation)
    total = scores.total(certificate.verdict == work.pool.winner, quality, config.scoring.quality_weight)
    return found | {"coverage": coverage, "quality": quality, "total": total}
