"""A certificate and its claims (Eq. 4), and their clean written form."""

from itertools import groupby
from typing import Literal

from decert.records import Record

Side = Literal["A", "B"]
Winner = Literal["A", "B", "tie"]


def other_side(side: Side) -> Side:
    return "B" if side == "A" else "A"


class Claim(Record):
    """An observation about a `side`, or a result that names a `winner` and rests on `parents` (claim numbers)."""

    criterion: str
    text: str
    side: Side | None = None
    winner: Winner | None = None
    parents: tuple[int, ...] = ()


class Certificate(Record):
    """Claims are numbered from 1. `blocks` gives, for each, the number of the criterion block that holds it."""

    claims: tuple[Claim, ...]
    blocks: tuple[int, ...]
    decision: str
    verdict: Side

    def render(self) -> str:
        lines = ["<comparison>"]
        placed = zip(self.blocks, self.claims, strict=True)
        for (_, criterion), block in groupby(placed, key=lambda item: (item[0], item[1].criterion)):
            lines += [f'<criterion name="{criterion}">', *(_element(claim) for _, claim in block), "</criterion>"]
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
