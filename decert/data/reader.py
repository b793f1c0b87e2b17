"""The one reader of input rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from decert.data import rollouts
from decert.data.downloads import pair_set_named
from decert.data.faults import Faults
from decert.data.lines import Rows
from decert.data.mapping import known_names, mapped
from decert.data.pool import Pool
from decert.data.reading import Reading
from decert.data.shapes import to_pools
from decert.data.source import Data, source_name, source_rows
from decert.errors import InputError
from decert.records import located
from decert.terminal import Terminal

Checked = TypeVar("Checked")

_ID_LENGTH = 16
_OUR_FILES = ("pools.jsonl", "held-out.jsonl")


class Row(NamedTuple):
    """`place` says where it stands, and `source` is the row under our names for its columns. The pool has an id."""

    place: str
    pool: Pool
    source: dict[str, Any]


def read_rows(data: Data, split: str | None = None, reading: Reading | None = None) -> Iterator[Row]:
    return Reader(data, split, reading or Reading()).checked(lambda row: row)


def reading_for(data: Data, reading: Reading) -> Reading:
    """A mapping is for the user's own columns, and not for a public set or a run folder's files."""
    if not isinstance(data, str | PathLike):
        return reading
    path = Path(data).expanduser()
    is_ours = path.is_dir() or (path.name in _OUR_FILES and path.with_name("summary.json").exists())
    return reading.unmapped if is_ours or pair_set_named(data) else reading


class Reader:
    """Bad rows are raised together after the last row, so go through all before spending anything."""

    def __init__(self, data: Data, split: str | None, reading: Reading, terminal: Terminal | None = None) -> None:
        self._data, self._split, self._reading = data, split, reading_for(data, reading)
        self._faults = Faults(source_name(data), reading.skip_bad_rows, terminal)
        self._places: dict[str, str] = {}
        self._made: Counter[str] = Counter()

    @property
    def skipped(self) -> Counter[str]:
        return self._faults.skipped

    def checked(self, check: Callable[[Row], Checked]) -> Iterator[Checked]:
        """What `check` makes of each row. A fault that it finds in a field makes the row a bad one."""
        is_empty = True
        for place, source in self._rows():
            try:
                with located(place):
                    row = mapped(source, self._reading)
                    found = [check(Row(place, self._named(pool, place), row)) for pool in to_pools(row, place)]
            except InputError as error:
                self._faults.note(error)
                continue
            is_empty = False
            yield from found
        self._faults.settle(is_empty)

    def _rows(self) -> Rows:
        rows = source_rows(self._data, self._split, known_names(self._reading), self._faults.note)
        if not (first := next(rows, None)):
            return iter(())
        rows = chain([first], rows)
        if not rollouts.is_rollout(first[1]):
            return rows
        of_the_pairs, self._reading = self._reading, self._reading.unmapped
        return rollouts.joined(rows, of_the_pairs, self._faults.note)

    def _named(self, pool: Pool, place: str) -> Pool:
        if (name := pool.id) is None:
            name = pool.content_key()[:_ID_LENGTH]
            self._made[name] += 1
            name += f"-{self._made[name]}" if self._made[name] > 1 else ""
            pool = pool.model_copy(update={"id": name})
        if name in self._places:
            raise InputError(f"{place}: id: {name!r} is also the id of {self._places[name]}")
        self._places[name] = place
        return pool
