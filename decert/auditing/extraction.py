"""The extractor's reply."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field

from decert.auditing.prose import find_quote
from decert.records import Record

MOST_CLAIMS = 40
COMPARISONS = ("better", "no worse", "equal")


class Extracted(Record):
    quote: str
    about: Literal["A", "B", "both"]
    type: Literal["fact", "inference", "better", "no worse", "equal"]
    favors: Literal["A", "B", "neither"]
    parents: list[int] = Field(default_factory=list, alias="from")
    cites: str = ""
    criterion: str | None = None


class Extraction(Record):
    claims: list[Extracted] = Field(max_length=MOST_CLAIMS)
    verdict: Literal["A", "B", "tie", "none"]


def check_extraction(extraction: Extraction, criteria: Collection[str], rationale: str) -> None:
    if len(criteria) > 1 and (stray := {each.criterion for each in extraction.claims} - set(criteria)):
        raise ValueError(f"it names the criterion {stray.pop()!r}")
    # With most of its claims gone, a judgment would be blamed for the extractor's fault.
    if 2 * sum(find_quote(each.quote, rationale) is None for each in extraction.claims) > len(extraction.claims):
        raise ValueError("most of its quotes are not in the rationale")
