"""What is wrong with a judgment, and the sentence that shows it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean

from decert.auditing.dossier import Entry
from decert.auditing.prose import sentence_at
from decert.certificate import scores
from decert.certificate.form import Claim, Side, other_side
from decert.certificate.labels import is_no
from decert.folders.rows import Flag, ReachedIssue, ScoredClaim

_DECISIVE = 3


def flags_of(
    entry: Entry, claims: Sequence[ScoredClaim], issues: Sequence[ReachedIssue], margin: float | None
) -> dict[Flag, str]:
    """Those that the labels at hand show."""
    false: list[ScoredClaim] = []
    unfounded: list[ScoredClaim] = []
    for place, claim in enumerate(claims):
        if claim.support is not None and is_no(claim.support):
            is_false = claim.is_grounded and is_no(entry.groundings.get(place, claim.support))
            (false if is_false else unfounded).append(claim)
    flags: dict[Flag, str] = {}
    if false:
        flags["false_claim"] = _sentence(min(false, key=lambda claim: claim.support or 0), entry)
    # A tie is against its reasons if they weigh against either response.
    sides: list[Side] = ["A", "B"] if entry.verdict == "tie" else [entry.verdict] if entry.verdict else []
    if against := next((claim for side in sides for claim in _against(side, entry, claims, unfounded)), None):
        flags["against_reasons"] = _sentence(against, entry)
    if not flags and (unfounded or (margin is not None and margin <= 0)):
        flags["too_little_argument"] = _sentence(unfounded[0], entry) if unfounded else _shortfall(entry, claims)
    # A short rationale may pass over small issues, as long as it has the ones that decide.
    missed = [issue for issue in issues if not issue.is_named]
    if missed and (max(each.importance for each in missed) >= _DECISIVE or len(missed) == len(issues)):
        flags["missed_issue"] = max(missed, key=lambda issue: issue.importance).issue
    return flags


def _against(
    verdict: Side, entry: Entry, claims: Sequence[ScoredClaim], unfounded: Sequence[ScoredClaim]
) -> Iterator[Claim]:
    """Its own results weigh against it, or one for it does not follow from grounds that speak for the other side."""
    sign, weights, stated = 1 if verdict == "A" else -1, entry.policy.weights, defaultdict(list)
    for claim in (claim for claim in claims if claim.winner):
        stated[claim.criterion].append(sign * fmean(scores.predicate(claim)))
    if round(sum(weights[name] * fmean(values) for name, values in stated.items()), scores.PLACES) < 0:
        results = (claim for claim in claims if claim.winner and sign * fmean(scores.predicate(claim)) < 0)
        yield max(results, key=lambda claim: weights[claim.criterion])
    for result in (claim for claim in unfounded if claim.winner == verdict):
        grounds = [claims[parent - 1] for parent in result.parents]
        contrary = [claim for claim in grounds if claim.favors == other_side(verdict)]
        if len(contrary) > sum(claim.favors == verdict for claim in grounds):
            yield contrary[-1]


def _shortfall(entry: Entry, claims: Sequence[ScoredClaim]) -> str:
    if weak := [claim for claim in claims if claim.support is not None and claim.support < 1]:
        return _sentence(min(weak, key=lambda claim: claim.support or 0), entry)
    concluded = {claim.criterion for claim in claims if claim.winner and not claim.bound}
    silent = [name for name in entry.policy.criteria if name not in concluded]
    return f"(It names no winner on {', '.join(silent)}.)" if silent else "(Its results cancel out.)"


def _sentence(claim: Claim, entry: Entry) -> str:
    return sentence_at(claim.span, entry.judgment.text) if claim.span else claim.text
