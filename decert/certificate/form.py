"""A certificate and its claims (Eq. 4), and their clean written form."""

from itertools import groupby
from typing import Any, Literal, NamedTuple, TypeVar, cast

from pydantic import Field

from decert.records import Record

Side = Literal["A", "B"]
Winner = Literal["A", "B", "tie"]
Verdict = TypeVar("Verdict", bound=Winner | None)


_ONLY_IN_PROSE: Any = Field(default=None, exclude_if=lambda value: value is None)


def other_side(side: Side) -> Side:
    return "B" if side == "A" else "A"


def turned(verdict: Verdict, is_swapped: bool) -> Verdict:
    return cast(Verdict, {"A": "B", "B": "A"}.get(str(verdict), verdict)) if is_swapped else verdict


class Claim(Record):
    """An observation about a `side`, or a result that names a `winner` and rests on `parents` (claim numbers).

    A claim from prose also has a `kind`, the `span` of the rationale that states it, any `evidence` that it cites, and
    the response that it `favors`. With a `bound`, its `winner` is a limit on how A compares with B (A.3).
    """

    criterion: str
    text: str
    side: Side | None = None
    winner: Winner | None = None
    parents: tuple[int, ...] = ()
    kind: Literal["fact", "inference", "comparison"] | None = _ONLY_IN_PROSE
    bound: Literal["at_least", "at_most"] | None = _ONLY_IN_PROSE
    evidence: str | None = _ONLY_IN_PROSE
    favors: Side | None = _ONLY_IN_PROSE
    span: tuple[int, int] | None = _ONLY_IN_PROSE

    @property
    def is_grounded(self) -> bool:
        """Whether it is held against the responses, and not only against its parents."""
        return self.kind == "fact" or not self.parents


class Argument(NamedTuple):
    """All that is scored of a certificate, or of prose."""

    claims: tuple[Claim, ...]
    verdict: Winner | None


class Certificate(Record):
    """Claims are numbered from 1. `blocks` gives, for each, the number of the criterion block that holds it."""

    claims: tuple[Claim, ...]
    blocks: tuple[int, ...]
    decision: str
    verdict: Side

    def by_block(self) -> list[list[Claim]]:
        placed = groupby(zip(self.blocks, self.claims, strict=True), key=lambda item: (item[0], item[1].criterion))
        return [[claim for _, claim in block] for _, block in placed]

    def render(self) -> str:
        lines = ["<comparison>"]
        for block in self.by_block():
            lines += [f'<criterion name="{block[0].criterion}">', *map(_element, block), "</criterion>"]
        lines.append("</comparison>")
        if self.decision:
            lines.append(f"<decision>{self.decision}</decision>")
        lines.append(f"<answer>[[{self.verdict}]]</answer>")
        return "\n".join(lines)


def _element(claim: Claim) -> str:
    if claim.winner:
        return f'<result winner="{claim.winner}">{claim.text}</result>'
    side = f' side="{claim.side}"' if claim.side else ""
    return f"<obs{side}>{claim.text}</obs>"
