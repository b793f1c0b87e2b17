"""What disqualifies a candidate instruction."""

import re
from collections.abc import Iterable, Iterator

from decert.evaluation.labelled.item import Item

LONGEST_INSTRUCTION = 2000  # characters

_COPIED_WORDS = 8
# Scripts without spaces count by the character.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+")


class Rules:
    """An instruction is paid for in every call, and goes wherever the program does. So it stays short, and holds no
    run of words from the data."""

    def __init__(self, items: Iterable[Item], first_instruction: str) -> None:
        self._first = first_instruction
        self._runs = {run for item in items for text in _texts(item) for run in _runs(text)} - set(
            _runs(first_instruction)
        )

    def fault_of(self, instruction: str) -> str | None:
        if instruction == self._first:
            return None
        if len(instruction) > LONGEST_INSTRUCTION:
            return "too_long"
        return None if self._runs.isdisjoint(_runs(instruction)) else "copied_from_the_data"


def _texts(item: Item) -> Iterator[str]:
    yield from (item.pool.response_a, item.pool.response_b, item.pool.reference or "")
    yield from (turn.content for turn in item.pool.prompt)
    yield from (issue.issue for issue in item.issues)
    yield from (claim.text for review in item.reviews for claim in review.claims)


def _runs(text: str) -> Iterator[int]:
    words = _WORD.findall(text.casefold())
    return (hash(tuple(words[start : start + _COPIED_WORDS])) for start in range(len(words) - _COPIED_WORDS + 1))
