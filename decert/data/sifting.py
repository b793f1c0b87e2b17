"""Which source rows a build takes. Every row that it leaves is counted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

from decert.data.pool import Pool
from decert.errors import InputError
from decert.records import digest

_POSITION_CHECK_ROWS = 50
_POSITION_CHECK_SHARE = 0.9


class Drawable(Protocol):
    @property
    def content(self) -> str: ...

    @property
    def domain(self) -> str: ...


Drawn = TypeVar("Drawn", bound=Drawable)


class Entry(NamedTuple):
    """What sifting needs of a row, so that the rows' text need not stay in memory."""

    row: int
    content: str
    domain: str
    winner: str | None
    identical: bool
    brings_work: bool

    @classmethod
    def of(cls, row: int, pool: Pool, domain: str) -> Self:
        """`pool` is in hash order, so duplicates agree on what A means."""
        identical = pool.response_a.strip() == pool.response_b.strip()
        return cls(row, pool.content_key(), domain, pool.winner, identical, pool.brings_work)


def sift(entries: Sequence[Entry], limit: int | None, seed: int) -> tuple[set[int], Counter[str]]:
    """The rows to build, and how many were dropped for each reason."""
    dropped: Counter[str] = Counter()
    kept: list[Entry] = []
    copies: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.winner == "tie":
            dropped["tie"] += 1
        elif entry.identical:
            dropped["identical_responses"] += 1
        elif entry.brings_work:
            kept.append(entry)
        else:
            copies[entry.content, entry.domain].append(entry)
    for same in copies.values():
        if len({entry.winner for entry in same}) > 1:
            dropped["conflicting_labels"] += len(same)
        else:
            kept.append(same[0])
            dropped["duplicate"] += len(same) - 1
    subset = drawn(kept, limit, seed)
    dropped["beyond_limit"] = len(kept) - len(subset)
    return {entry.row for entry in subset}, +dropped


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"limit: should be 1 or more, and is {limit}")


def refuse_one_sided(entries: Sequence[Entry], source: str) -> None:
    fixed = [entry for entry in entries if entry.brings_work and entry.winner != "tie" and not entry.identical]
    if len(fixed) < _POSITION_CHECK_ROWS:
        return
    [(side, count)] = Counter(entry.winner for entry in fixed).most_common(1)
    if count > _POSITION_CHECK_SHARE * len(fixed):
        raise InputError(
            f"{source}: winner: {side} wins {count} of the {len(fixed)} rows that bring issues or judgments. Such rows "
            "keep their order, so the judge would learn a position. Put the winners on both sides, or leave out the "
            "issues and judgments."
        )


def drawn(entries: list[Drawn], limit: int | None, seed: int) -> list[Drawn]:
    """Domains take turns. A larger limit extends a smaller one, so that its stored replies still serve."""
    if limit is None or limit >= len(entries):
        return entries
    turns: Counter[str] = Counter()

    def turn(entry: Drawn) -> int:
        turns[entry.domain] += 1
        return turns[entry.domain]

    return sorted(sorted(entries, key=lambda entry: digest(seed, entry.content)), key=turn)[:limit]
