"""What passes between a role and a model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ChatMessages = list[dict[str, str]]

# The finish reasons of a reply that the model did not end itself. One that the server broke off is a failed call.
BROKEN_OFF = ("abort", "error")
CUT_OFF = ("length", "max_tokens", "content_filter", *BROKEN_OFF)


class Token(NamedTuple):
    """`rivals` has the logprobs of the likeliest tokens in this place, itself among them."""

    text: str
    rivals: dict[str, float]


class Reply(NamedTuple):
    """`reasoning` is what a model thought before its `text`. `tokens` come only where logprobs were asked for."""

    text: str
    finish_reason: str | None
    reasoning: str | None = None
    tokens: tuple[Token, ...] = ()


class Completion(NamedTuple):
    """All that one call returned. `usd` is None where the price is not known. `cached_tokens` are the input tokens
    that the server's prefix cache held."""

    replies: list[Reply]
    input_tokens: int
    output_tokens: int
    usd: float | None
    cached_tokens: int = 0


@dataclass(frozen=True)
class ReplyForm:
    """What a reply must look like. `read` gives its typed value, or raises `BadReply`.

    Every back end enforces a JSON `schema`. A `regex` binds only a model whose settings use a grammar.
    """

    read: Callable[[Reply], Any]
    schema: dict[str, Any] | None = None
    regex: str | None = None


@dataclass(frozen=True)
class ChatRequest:
    """`samples` numbers the replies wanted. `inputs` are what `messages` render, for a model that cannot chat."""

    messages: ChatMessages
    form: ReplyForm
    samples: range = range(1)
    inputs: Mapping[str, Any] = field(default_factory=dict)
