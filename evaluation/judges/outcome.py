"""What one judge made of one pair."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from decert.certificate.form import Side

# By measure: how much counts for it, and out of how much.
Rates = Mapping[str, tuple[float, float]]


class Outcome(NamedTuple):
    """Both verdicts name the row's own responses. `failure` says why the judge gave none, and `problem` why a measure
    of its reasons is missing. `cut_off` counts the replies that reached `max_tokens` before a verdict."""

    verdict: Side | None
    swapped_verdict: Side | None
    rates: Rates = MappingProxyType({})
    failure: str | None = None
    problem: str | None = None
    cut_off: int = 0


@dataclass(frozen=True)
class Showing:
    """One judge's outcomes, beside the cases. `overlap` is None if what it was trained on is not known."""

    name: str
    outcomes: list[Outcome]
    verdicts: str
    overlap: int | None = None
    weights: str | None = None
    unknown_ids: int = 0
