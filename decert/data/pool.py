"""The native row: a pair of responses, with whatever judgments and labels it brings."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, JsonValue, field_validator, model_validator

from decert.certificate.form import other_side
from decert.certificate.labels import Issue, Match, Support, WinnerLabel
from decert.records import Record, digest


def _joined_parts(content: Any) -> Any:
    if not isinstance(content, list):
        return "" if content is None else content
    if not all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in content):
        raise ValueError("only text can be judged, and this message has another kind of part")
    return "\n".join(part["text"] for part in content)


Name = Annotated[str, Field(min_length=1), BeforeValidator(lambda name: str(name) if type(name) is int else name)]


class Message(Record):
    """Other keys are left behind: a rating or a note on a turn could give the winner away."""

    model_config = ConfigDict(extra="ignore")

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


class Stamp(Record):
    """Who made some labels: the model, and digests of what it was shown and of what it answered."""

    model: str
    content: str
    labels: str


class Judgment(Record):
    model: str | None = None
    text: str
    finish_reason: str | None = None
    support: list[Support] | None = None
    support_by: Stamp | None = None
    matches: list[Match] | None = None
    matches_by: Stamp | None = None


class Pool(Record):
    """`swapped` says that the responses stand here in the opposite order to the source's."""

    id: Name | None = None
    domain: Name | None = None
    group: Name | None = None
    prompt: list[Message] = Field(min_length=1)
    response_a: str
    response_b: str
    reference: str | None = None
    winner: WinnerLabel | None = None
    swapped: bool = False
    issues: list[Issue] | None = None
    issues_by: Stamp | None = None
    judgments: list[Judgment] | None = None

    @field_validator("prompt", mode="before")
    @classmethod
    def _as_messages(cls, prompt: Any) -> Any:
        if not isinstance(prompt, str | list):
            raise ValueError("should be some text, or a list of chat messages")
        return [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt

    @field_validator("prompt")
    @classmethod
    def _is_not_blank(cls, prompt: list[Message]) -> list[Message]:
        if not any(message.content.strip() for message in prompt):
            raise ValueError("should be some text, and is empty")
        return prompt

    @property
    def brings_work(self) -> bool:
        """Issues and judgments speak of A and B, so such a row is neither merged nor exchanged."""
        return self.issues is not None or self.judgments is not None

    @property
    def turns(self) -> list[tuple[str, str, dict[str, Any]]]:
        return [(message.role, message.content, message.extras) for message in self.prompt]

    def content_key(self) -> str:
        """The same for either order of the responses."""
        return digest(self.turns, sorted((self.response_a, self.response_b)), self.reference)

    def in_hash_order(self) -> Self:
        """Shows as A the response with the lower digest, so that no position is taught."""
        key = self.content_key()
        is_in_order = self.brings_work or digest(key, self.response_a) <= digest(key, self.response_b)
        return self if is_in_order else self.exchanged()

    def exchanged(self) -> Self:
        winner = other_side(self.winner) if self.winner in ("A", "B") else self.winner
        exchanged = {"response_a": self.response_b, "response_b": self.response_a}
        return self.model_copy(update={**exchanged, "winner": winner, "swapped": not self.swapped})

    def to_json(self) -> str:
        return self.model_dump_json(exclude_defaults=True)
