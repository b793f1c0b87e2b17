"""What auditors say about a pair and its certificates: issues, support and matches."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator

from decert.certificate.form import Winner
from decert.records import Record

SUPPORT_VALUES = {"yes": 1.0, "partial": 0.5, "no": 0.0}
MATCH_VALUES = {"full": 1.0, "partial": 0.5, "none": 0.0}
NEARER_TO_ONE = 0.75  # than to "partial"


def _word_or_number(words: dict[str, float]) -> PlainValidator:
    def validate(label: Any) -> str | float:
        if isinstance(label, str) and (word := label.strip().lower()) in words:
            return word
        if type(label) in (int, float) and 0 <= label <= 1:
            return float(label)
        raise ValueError(f"should be {', '.join(words)} or a number from 0 to 1")

    return PlainValidator(validate)


def _in_any_case(winner: Any) -> Any:
    return {"a": "A", "b": "B", "tie": "tie"}.get(winner.strip().lower(), winner) if isinstance(winner, str) else winner


Support = Annotated[Literal["yes", "partial", "no"] | float, _word_or_number(SUPPORT_VALUES)]
WinnerLabel = Annotated[Winner, BeforeValidator(_in_any_case)]


class ReferenceIssue(Record):
    """An issue as people note it, which may leave its criterion and its direction unsaid."""

    issue: str = Field(min_length=1)
    criterion: str | None = None
    importance: float = Field(default=2, ge=1, le=3)
    favors: WinnerLabel | None = None


class Issue(ReferenceIssue):
    """Eq. 16."""

    criterion: str
    importance: float = Field(ge=1, le=3)
    favors: WinnerLabel


class Match(Record):
    """Issues and claims are numbered from 1."""

    issue: int = Field(ge=1)
    claim: int = Field(ge=1)
    match: Annotated[Literal["full", "partial", "none"] | float, _word_or_number(MATCH_VALUES)]

    @property
    def value(self) -> float:
        return MATCH_VALUES[self.match] if isinstance(self.match, str) else self.match


def support_value(label: Support) -> float:
    """Eq. 5. An observation has only grounding and a result only an inference, so the other factor is 1."""
    return SUPPORT_VALUES[label] if isinstance(label, str) else label


def is_no(label: Support) -> bool:
    """A continuous score counts as a "no" below the value of "partial"."""
    return support_value(label) < SUPPORT_VALUES["partial"]


def nearest_word(label: Support) -> Literal["yes", "partial", "no"]:
    return "no" if is_no(label) else "yes" if support_value(label) >= NEARER_TO_ONE else "partial"
