"""From a dossier's labels to a row of scores and flags for each judgment."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, get_args

from decert.auditing.dossier import Dossier, Entry
from decert.auditing.flags import flags_of
from decert.building.conclusion import known_scores, reached
from decert.building.work import assessment_of
from decert.certificate import scores
from decert.certificate.form import Certificate, Winner, turned
from decert.certificate.parser import Invalid
from decert.folders.rows import AuditRow, Flag, ScoredClaim

_SHOWN = 200


def findings(dossier: Dossier) -> list[AuditRow]:
    pool, flipped = dossier.pool, _models_that_flip(dossier.entries)
    rows = []
    for index, entry in enumerate(dossier.entries):
        swapped = pool.swapped != entry.judgment.swapped
        verdict, winner = turned(entry.verdict, swapped), turned(pool.winner, pool.swapped)
        row, flags = _scored(entry, dossier)
        if entry.judgment.model in flipped:
            flags["order_flip"] = "(Its verdict changes when the responses are exchanged.)"
        if verdict is None and row["status"] == "scored":
            flags["no_verdict"] = "(It names no winner.)"
        # A verdict that could not be read because a call failed is not a wrong one.
        right = verdict == winner if winner in ("A", "B") and (verdict or entry.argument is not None) else None
        if right is not None and row.get("quality") is not None:
            row["total"] = scores.total(right, row["quality"], dossier.config.scoring.quality_weight)
        ranked = [flag for flag in get_args(Flag) if flag in flags]
        row |= {"id": pool.id, "judgment": index, "model": entry.judgment.model, "swapped": swapped}
        row |= {"verdict": verdict, "winner": winner, "right": right, "form": "prose" if entry.prose else "certificate"}
        rows.append(AuditRow(**row, flags=ranked, sentence=flags[ranked[0]] if ranked else None))
    return rows


def _scored(entry: Entry, dossier: Dossier) -> tuple[dict[str, Any], dict[Flag, str]]:
    lacking = (
        {"status": "failed", "reason": entry.failure}
        if entry.failure
        else {"status": "skipped", "reason": dossier.interruption}
    )
    if entry.argument is None:
        return lacking, {}
    if isinstance(entry.argument, Invalid):
        return _invalid(entry.argument)
    if not entry.claims:
        return {"status": "scored", "quality": 0, "claims": []}, {"no_reasons": entry.judgment.text.strip()[:_SHOWN]}
    # Only decision support depends on the verdict, and a tie gets none.
    is_decided = entry.verdict in ("A", "B")
    certificate = Certificate(claims=entry.claims, blocks=(), decision="", verdict="B" if entry.verdict == "B" else "A")
    found = assessment_of(certificate, entry.support, entry.issues, entry.matches, entry.policy, dossier.config)
    if isinstance(found, Invalid):
        return _invalid(found)
    row = known_scores(certificate, found)
    row["claims"] = claims = [ScoredClaim(**claim) for claim in row["claims"]]
    if found.verification:
        row |= {"margin": found.verification.margin} if is_decided else {"decision_support": None}
        if entry.issues and entry.matches is not None:
            row["issues"] = reached(entry.issues, entry.matches, found.verification.validity)
            row["quality"] = found.quality.exact if is_decided else None
    is_whole = entry.support is not None and (entry.issues == [] or "issues" in row)
    row |= {"status": "scored"} if is_whole else lacking
    return row, flags_of(entry, claims, row.get("issues", []), row.get("margin"))


def _invalid(found: Invalid) -> tuple[dict[str, Any], dict[Flag, str]]:
    return {"status": "invalid", "reason": found.reason}, {"invalid": f"({found.reason})"}


def _models_that_flip(entries: Sequence[Entry]) -> set[str | None]:
    """Those whose commonest verdict is another in each order."""
    votes: dict[tuple[str | None, bool], Counter[Winner | None]] = {}
    for entry in (entry for entry in entries if entry.verdict):
        order = entry.judgment.model, entry.judgment.swapped
        votes.setdefault(order, Counter())[turned(entry.verdict, entry.judgment.swapped)] += 1
    leaders = {
        order: {word for word in counted if counted[word] == max(counted.values())} for order, counted in votes.items()
    }
    return {
        model
        for model, swapped in leaders
        if swapped and leaders[model, True].isdisjoint(leaders.get((model, False), leaders[model, True]))
    }
