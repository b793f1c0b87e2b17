"""From a judge's opinions on a pair to one verdict, or to the reason why there is none."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from decert.certificate.form import Side
from decert.programs.judging.juror import Opinion
from decert.records import Record

Status = Literal["decided", "split", "abstained", "unreadable", "failed"]


class Ruling(Record):
    """Every verdict names the row's own response. `verdict` is None unless it is `decided`, and `reason` says why.
    `certificate` is the text that argues for it, with A and B exchanged if `certificate_swapped`."""

    id: str | None
    verdict: Side | None = None
    status: Status
    reason: str | None = None
    orders_agree: bool | None
    original_verdict: Side | None
    swapped_verdict: Side | None
    certificate: str | None = None
    certificate_swapped: bool = False
    quality: float | None = None
    margin: float | None = None
    opinions: list[Opinion]


def rule(name: str | None, opinions: Sequence[Opinion], *, abstain: bool = False) -> Ruling:
    """Opinions that have a quality are ranked by it. Otherwise they vote."""
    first, second = (_winner(each for each in opinions if each.swapped == swapped) for swapped in (False, True))
    common: dict[str, Any] = {"id": name, "original_verdict": first, "swapped_verdict": second, "opinions": opinions}
    common["orders_agree"] = (first is not None and first == second) if any(each.swapped for each in opinions) else None
    if failure := next((each.failure for each in opinions if each.failure), None):
        return Ruling(**common, status="failed", reason=failure)
    readable = {each.swapped for each in opinions if each.verdict}
    if silent := next((each for each in opinions if each.swapped not in readable), None):
        order = "swapped" if silent.swapped else "original"
        return Ruling(**common, status="unreadable", reason=f"no verdict in the {order} order: {silent.invalid}")
    if not (verdict := _winner(opinions)):
        reason = "the two orders disagree" if first and second else "the samples are evenly split"
        return Ruling(**common, status="split", reason=reason)
    best = max((each for each in opinions if each.verdict == verdict), key=_merit)
    common |= {"certificate": best.text, "certificate_swapped": best.swapped}
    common |= {"quality": best.quality, "margin": best.margin}
    if abstain and (best.margin or 0) <= 0:
        return Ruling(**common, status="abstained", reason=best.invalid or "the verified margin is not positive")
    return Ruling(**common, status="decided", verdict=verdict)


def _winner(opinions: Iterable[Opinion]) -> Side | None:
    readable = [each for each in opinions if each.verdict]
    best = max((each.quality or 0 for each in readable), default=0)
    votes = Counter(each.verdict for each in readable if (each.quality or 0) == best)
    return None if votes["A"] == votes["B"] else "A" if votes["A"] > votes["B"] else "B"


def _merit(opinion: Opinion) -> tuple[float, ...]:
    return opinion.quality or 0, opinion.invalid is None, opinion.margin or 0, not opinion.swapped
