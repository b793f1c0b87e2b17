"""The lines of a run folder's data files."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from decert.calls import ChatMessages
from decert.certificate.form import Claim, Side, Winner
from decert.certificate.labels import ReferenceIssue
from decert.certificate.scores import Interval
from decert.records import Foreign, Record

Status = Literal["scored", "skipped", "invalid", "failed"]
# The worst first.
Flag = Literal[
    "false_claim",
    "against_reasons",
    "order_flip",
    "no_reasons",
    "invalid",
    "missed_issue",
    "too_little_argument",
    "no_verdict",
]


def _whole_messages(messages: ChatMessages) -> ChatMessages:
    if not all({"role", "content"} <= message.keys() for message in messages):
        raise ValueError("each message needs a role and a content")
    return messages


Messages = Annotated[ChatMessages, Field(min_length=1), AfterValidator(_whole_messages)]
OneMessage = Annotated[Messages, Field(max_length=1)]


class ScoredClaim(Claim):
    """`support` is the claim's own label, and `validity` that of Eq. 6."""

    support: float | None = None
    validity: float | None = None


class ScoreRow(Record):
    """`verdict` names the source row's response. Claims and intervals speak of A and B as the judge saw them."""

    id: str | None
    judgment: int
    model: str | None
    status: Status
    reason: str | None = None
    verdict: Side | None = None
    swapped: bool
    soundness: float | None = None
    coverage: float | None = None
    decision_support: float | None = None
    quality: float | None = None
    total: float | None = None
    intervals: dict[str, Interval] | None = None
    claims: list[ScoredClaim] | None = None


class ReachedIssue(ReferenceIssue):
    """`covered` is from 0 to 1, by the `claim` of that number. It `is_named` if even a false claim matches."""

    covered: float
    claim: int | None
    is_named: bool


class AuditRow(ScoreRow):
    """`flags` are the worst first, and `sentence` is what earned the first. `winner` is the gold label."""

    verdict: Winner | None = None  # type: ignore[assignment]
    winner: Winner | None = None
    right: bool | None = None
    form: Literal["certificate", "prose"]
    flags: list[Flag] = Field(default_factory=list)
    sentence: str | None = None
    margin: float | None = None
    issues: list[ReachedIssue] | None = None


class TrainingRow(Foreign):
    id: str | None = None
    prompt: Messages


class SftRow(TrainingRow):
    completion: OneMessage
    quality: float | None = None

    @property
    def texts(self) -> list[str]:
        return [self.completion[0]["content"]]


class DpoRow(TrainingRow):
    chosen: OneMessage
    rejected: OneMessage
    kind: Literal["outcome", "rationale"] | None = None
    chosen_quality: float | None = None
    rejected_quality: float | None = None

    @property
    def texts(self) -> list[str]:
        return [self.chosen[0]["content"], self.rejected[0]["content"]]
