"""Which of a pool's valid judgments become its SFT target and its DPO pair (section 3.3)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import Field

from decert.certificate.scores import PLACES
from decert.records import Record, digest


class SelectionSettings(Record):
    delta: float = Field(default=0.25, ge=0, le=1)
    rationale_pairs: bool = True
    outcome_only: bool = False
    keep_zero_quality: bool = False


class Candidate(NamedTuple):
    """`text` is the rendered certificate. `quality` is None in an outcome-only build."""

    text: str
    is_right: bool
    quality: float | None
    judgment: int = 0


class Preference(NamedTuple):
    kind: Literal["outcome", "rationale"]
    chosen: Candidate
    rejected: Candidate


class Selection(NamedTuple):
    target: Candidate | None = None
    pair: Preference | None = None


def select(candidates: Sequence[Candidate], settings: SelectionSettings, seed: int) -> Selection:
    def rank(candidate: Candidate) -> tuple[float, str]:
        # The digest alone ranks unaudited candidates, which makes that ablation a seeded random choice.
        return round(candidate.quality or 0, PLACES), digest(seed, candidate.text)

    right = [candidate for candidate in candidates if candidate.is_right]
    wrong = [candidate for candidate in candidates if not candidate.is_right]
    if not right:
        return Selection()
    best, worst = max(right, key=rank), min(wrong or right, key=rank)
    target = best if best.quality != 0 or settings.keep_zero_quality else None
    if wrong:
        return Selection(target, Preference("outcome", best, worst))
    if settings.rationale_pairs and _gap_exceeds(best, worst, settings.delta):
        return Selection(target, Preference("rationale", best, worst))
    return Selection(target)


def _gap_exceeds(best: Candidate, worst: Candidate, delta: float) -> bool:
    """Eq. 15. A certificate that was labelled twice, differently, is not preferred to itself."""
    if best.quality is None or worst.quality is None or best.text == worst.text:
        return False
    return round(best.quality - worst.quality, PLACES) > delta
