"""The native row: a pair of responses, with whatever judgments and labels it brings."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from decert.certificate.form import turned
from decert.certificate.labels import Issue, Match, Support, WinnerLabel
from decert.records import Foreign, Record, digest

_CERTIFICATE_TAG = re.compile(r"<(criterion\s+name|comparison>|obs\s+side)", re.I)


def _joined_parts(content: Any) -> Any:
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("only text can be judged, and this message has another kind of part")
    return "\n".join(part["text"] for part in content)


Name = Annotated[str, Field(min_length=1), BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class Message(Foreign):
    """Other keys are left behind: a rating or a note on a turn could give the winner away."""

    role: str = Field(pattern=r"^[\w -]+$")
    content: Annotated[str, BeforeValidator(_joined_parts)]
    name: JsonValue = None
    tool_calls: JsonValue = None
    tool_call_id: JsonValue = None
    function_call: JsonValue = None

    @model_validator(mode="before")
    @classmethod
    def _a_tool_call_needs_no_content(cls, message: Any) -> Any:
        return {"content": "", **message} if isinstance(message, dict) and message.get("tool_calls") else message

    @property
    def extras(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value and key not in ("role", "content")}


def _as_messages(prompt: Any) -> Any:
    if not isinstance(prompt, str | list):
        raise ValueError("should be some text, or a list of chat messages")
    return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt


def _not_blank(prompt: list[Message]) -> list[Message]:
    if not any(message.content.strip() for message in prompt):
        raise ValueError("should be some text, and is empty")
    return prompt


Prompt = Annotated[list[Message], Field(min_length=1), BeforeValidator(_as_messages), AfterValidator(_not_blank)]


# A prompt, as a caller gives it.
Conversation = str | Sequence[Mapping[str, Any]]


class Placement(Record):
    """Where a pair stands in a benchmark."""

    name: Literal["judgebench", "llmbar", "rm-bench"]
    category: str
    level: Literal["easy", "normal", "hard"] | None = None


class Stamp(Record):
    """Who made some labels: the model, and digests of what it was shown and of what it answered."""

    model: str
    content: str
    labels: str


class Judgment(Record):
    """`verdict` is for a text that may not state one, and names the row's own response. If it is `swapped`, the judge
    saw the two exchanged."""

    model: str | None = None
    text: str
    finish_reason: str | None = None
    verdict: WinnerLabel | None = None
    swapped: bool = False
    support: list[Support] | None = None
    support_by: Stamp | None = None
    matches: list[Match] | None = None
    matches_by: Stamp | None = None

    @property
    def is_certificate(self) -> bool:
        """Whether it was meant as one. Labels number a certificate's claims, so a text that brings them was."""
        return bool(_CERTIFICATE_TAG.search(self.text)) or (self.support, self.matches) != (None, None)


class Pool(Record):
    """`swapped` says that the responses stand here in the opposite order to the source's. `unordered` says that the
    source gave them no order but chosen and rejected."""

    id: Name | None = None
    domain: Name | None = None
    group: Name | None = None
    prompt: Prompt
    response_a: str
    response_b: str
    reference: str | None = None
    winner: WinnerLabel | None = None
    swapped: bool = False
    unordered: bool = False
    in_benchmark: Placement | None = None
    issues: list[Issue] | None = None
    issues_by: Stamp | None = None
    judgments: list[Judgment] | None = None

    @property
    def brings_work(self) -> bool:
        """Issues and judgments speak of A and B, so such a row is neither merged nor exchanged."""
        return self.issues is not None or self.judgments is not None

    @property
    def turns(self) -> list[tuple[str, str, dict[str, Any]]]:
        return [(message.role, message.content, message.extras) for message in self.prompt]

    @property
    def lead(self) -> int:
        """By how many characters A is the longer."""
        return len(self.response_a) - len(self.response_b)

    def content_key(self) -> str:
        """The same for either order of the responses."""
        return digest(self.turns, sorted((self.response_a, self.response_b)), self.reference)

    def prompt_key(self) -> str:
        """The same whatever the letter case and the white space. Programs and judges keep those that shaped them."""
        return digest([" ".join(turn.content.casefold().split()) for turn in self.prompt])[:16]

    def group_key(self) -> str:
        """Rows that share it stay together, in splits and in resampling."""
        return digest(self.group)[:16] if self.group else self.prompt_key()

    def bare(self) -> Self:
        return self.model_copy(update={"issues": None, "issues_by": None, "judgments": None})

    def in_hash_order(self) -> Self:
        """Shows as A the response with the lower digest, so that no position is taught."""
        key = self.content_key()
        is_in_order = self.brings_work or digest(key, self.response_a) <= digest(key, self.response_b)
        return self if is_in_order else self.exchanged()

    def exchanged(self) -> Self:
        exchanged = {"response_a": self.response_b, "response_b": self.response_a}
        return self.model_copy(update={**exchanged, "winner": turned(self.winner, True), "swapped": not self.swapped})

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
