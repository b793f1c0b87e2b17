"""Puts users' and models' text into a prompt so that it stays text."""

import re
from collections.abc import Iterator, Sequence
from functools import singledispatch

from pydantic_core import to_json

from decert.certificate.form import Claim
from decert.certificate.labels import ReferenceIssue
from decert.certificate.policy import Policy
from decert.data.pool import Message
from decert.records import digest

_CONTROL_TOKEN = re.compile(r"<(?=\|\w{1,40}\|>)")
_OUR_CLOSING_TAG = re.compile(
    r"</\s*(policy|criteria|conversation|turn|reference|response_a|response_b|claims|issues|issue|rationale)\s*>", re.I
)


def defused(text: str) -> str:
    """A tokenizer would read `<|im_end|>` as the end of a turn. A zero-width space keeps it text."""
    return _CONTROL_TOKEN.sub("<\u200b", text)


def quoted_field(name: str, value: object) -> str:
    if isinstance(value, list):
        if value and isinstance(value[0], Message):
            turns = "\n".join(_fenced("turn", _turn_text(turn), f' role="{turn.role}"') for turn in value)
            return _fenced(name, turns, quoted="\n".join(map(_turn_text, value)))
        return _fenced(name, "\n".join(_numbered(value)))
    return _fenced(name, _text(value))


def _numbered(items: Sequence[object]) -> Iterator[str]:
    """Claims stand under their criterion. Further lines are indented, so that none passes for a heading or an item."""
    criterion = None
    for number, item in enumerate(items, start=1):
        if isinstance(item, Claim) and item.criterion != criterion:
            yield f"{(criterion := item.criterion)}:"
        yield f"{number}. " + "\n   ".join(_text(item).splitlines())


def _fenced(tag: str, body: str, attributes: str = "", quoted: str | None = None) -> str:
    """Text that imitates our tags gets a fence that it cannot hold: one named after its own digest."""
    if _OUR_CLOSING_TAG.search(body if quoted is None else quoted):
        tag = f"{tag}_{digest(body)[:12]}"
    return f"<{tag}{attributes}>\n{defused(body)}\n</{tag}>"


def _turn_text(turn: Message) -> str:
    return f"{turn.content}\n{to_json(turn.extras).decode()}".lstrip("\n") if turn.extras else turn.content


@singledispatch
def _text(value: object) -> str:
    return str(value)


@_text.register
def _(policy: Policy) -> str:
    # The weight stands last, since models copy whatever is beside a name into their certificate.
    return _text({name: f"{policy.descriptions[name]} Weight {weight:.0%}." for name, weight in policy.weights.items()})


@_text.register(dict)
def _(descriptions: dict[str, str]) -> str:
    return "\n".join(f"{name}: {description}" for name, description in descriptions.items())


@_text.register
def claim_text(claim: Claim) -> str:
    grounds = f" from {','.join(map(str, claim.parents))}" if claim.parents else ""
    text = claim.text + (f' (citing "{claim.evidence}")' if claim.evidence and claim.evidence not in claim.text else "")
    if claim.winner:
        limits = {"at_least": "A is no worse", "at_most": "B is no worse"}
        result = limits.get(str(claim.bound), "Tie" if claim.winner == "tie" else f"{claim.winner} wins")
        return f"{result}{grounds}: {text}"
    return f"Follows{grounds}: {text}" if claim.kind and grounds else f"On {claim.side or 'both'}: {text}"


@_text.register
def _(issue: ReferenceIssue) -> str:
    direction = issue.favors and f"favours {'neither' if issue.favors == 'tie' else issue.favors}"
    return f"[{': '.join(filter(None, (issue.criterion or 'any criterion', direction)))}] {issue.issue}"
