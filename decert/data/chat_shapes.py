"""Rows that hold two whole conversations: TRL's chosen and rejected, and Chatbot Arena's."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from decert.certificate.form import Winner
from decert.data.pool import Message, Pool, Prompt
from decert.data.reading import Column
from decert.records import FieldError, Foreign

Turns = Annotated[list[Message], Field(min_length=1)]

_SPEAKER = re.compile(r"\n\n(Human|Assistant): ?")
_LIKELY_PROMPTS = ("question", "instruction", "input", "query", "context", "conversations", "messages")


class PreferenceRow(Foreign):
    prompt: Prompt | None = None
    chosen: Annotated[Turns, BeforeValidator(lambda reply: _as_reply(reply))]
    rejected: Annotated[Turns, BeforeValidator(lambda reply: _as_reply(reply))]

    @classmethod
    def pool_of(cls, row: Mapping[str, Any]) -> Pool:
        chosen, rejected = row.get("chosen"), row.get("rejected")
        if row.get("prompt") is None and isinstance(chosen, str) and isinstance(rejected, str):
            if other := next((name for name in row if _may_be_the_prompt(name, row[name])), None):
                raise FieldError(["prompt"], f"is missing. If {other} holds it, give --column prompt={other}.")
            row = {**row, **_implicit(chosen, rejected)}
        read = cls.model_validate(row)
        return _pool(read.prompt or [], read.chosen, read.rejected, winner="A", unordered=True)


class ArenaRow(Foreign):
    conversation_a: Turns
    conversation_b: Turns
    winner: Winner | None = None

    @classmethod
    def pool_of(cls, row: Mapping[str, Any]) -> Pool:
        read = cls.model_validate(row if "conversation_a" in row else {**row, **_from_columns(row)})
        return _pool([], read.conversation_a, read.conversation_b, winner=read.winner)


def _pool(prompt: list[Message], first: Sequence[Message], second: Sequence[Message], **fields: Any) -> Pool:
    """The turns that both share are part of the prompt."""
    shared = [
        turn for turn, _ in takewhile(lambda both: both[0] == both[1], zip(first[:-1], second[:-1], strict=False))
    ]
    # Many data sets give the prompt by itself, and again at the head of each conversation.
    is_repeated = {turn.content.strip() for turn in prompt} <= {turn.content.strip() for turn in shared}
    if not (prompt := shared if is_repeated else [*prompt, *shared]):
        raise FieldError(["prompt"], "is missing, and the two conversations start differently")
    responses = {"response_a": _text(first[len(shared) :]), "response_b": _text(second[len(shared) :])}
    return Pool(prompt=prompt, **responses, **fields)


def _may_be_the_prompt(name: str, value: object) -> bool:
    is_text = isinstance(value, str) and " " in value.strip() and name not in get_args(Column)
    return is_text or name.lower() in _LIKELY_PROMPTS


def _as_reply(reply: Any) -> Any:
    return [{"role": "assistant", "content": reply}] if isinstance(reply, str) else reply


def _text(turns: Sequence[Message]) -> str:
    """Where the conversations part before their last turn, each response is the rest of its own."""
    texts = ["\n".join([turn.content, *([json.dumps(turn.extras)] if turn.tool_calls else [])]) for turn in turns]
    return (
        texts[0]
        if len(turns) == 1
        else "\n\n".join(f"[{turn.role}]\n{text}" for turn, text in zip(turns, texts, strict=True))
    )


def _implicit(chosen: str, rejected: str) -> dict[str, Any]:
    if _SPEAKER.match(chosen) and _SPEAKER.match(rejected):
        return {"chosen": _dialogue(chosen), "rejected": _dialogue(rejected)}
    words = (re.split(r"(?=\s)", text) for text in (chosen, rejected))
    prompt = "".join(word for word, _ in takewhile(lambda both: both[0] == both[1], zip(*words, strict=False)))
    if not prompt.strip():
        raise FieldError(["prompt"], "is missing, and chosen and rejected start differently")
    return {"prompt": prompt, "chosen": chosen[len(prompt) :], "rejected": rejected[len(prompt) :]}


def _dialogue(text: str) -> list[dict[str, str]]:
    _, *parts = _SPEAKER.split(text)
    roles = {"Human": "user", "Assistant": "assistant"}
    return [{"role": roles[speaker], "content": said} for speaker, said in zip(parts[::2], parts[1::2], strict=True)]


def _from_columns(row: Mapping[str, Any]) -> dict[str, Any]:
    """Arena's flat form: a JSON list of texts in each of three columns, and a column for each outcome."""
    texts = {name: _texts(row, name) for name in ("prompt", "response_a", "response_b")}
    if len(set(map(len, texts.values()))) > 1:
        raise FieldError(["prompt"], "should have as many turns as each response")
    outcomes = {"winner_model_a": "A", "winner_model_b": "B", "winner_tie": "tie"}
    if len(won := [word for name, word in outcomes.items() if str(row.get(name)).lower() in ("1", "1.0", "true")]) != 1:
        raise FieldError(["winner_model_a"], "exactly one of the winner columns should be 1")
    conversations = {
        f"conversation_{side}": [
            {"role": role, "content": text}
            for turn in zip(texts["prompt"], texts[f"response_{side}"], strict=True)
            for role, text in zip(("user", "assistant"), turn, strict=True)
        ]
        for side in "ab"
    }
    return {**conversations, "winner": won[0]}


def _texts(row: Mapping[str, Any], name: str) -> list[str]:
    try:
        texts = json.loads(row[name]) if isinstance(row.get(name), str) else row.get(name)
    except (ValueError, RecursionError):
        texts = [row[name]]
    if not isinstance(texts, list) or not all(isinstance(text, str | None) for text in texts):
        raise FieldError([name], "should be a list with a text for each turn")
    return [text or "" for text in texts]
