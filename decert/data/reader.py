"""The one reader of input rows."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from decert.data.files import Rows
from decert.data.pool import Pool
from decert.data.shapes import to_pools
from decert.data.source import Data, source_name, source_rows
from decert.errors import InputError
from decert.records import located

_ID_LENGTH = 16


class Row(NamedTuple):
    """`place` says where it stands, and `source` is the row as it was written. The pool has an id."""

    place: str
    pool: Pool
    source: Any


def read_rows(data: Data, split: str | None = None) -> Iterator[Row]:
    return understood(source_rows(data, split), source_name(data))


def understood(rows: Rows, source: str) -> Iterator[Row]:
    given: dict[str, str] = {}
    made: Counter[str] = Counter()
    for place, row in rows:
        with located(place):
            pools = to_pools(row, place)
        for pool in pools:
            if (name := pool.id) is None:
                name = pool.content_key()[:_ID_LENGTH]
                made[name] += 1
                name += f"-{made[name]}" if made[name] > 1 else ""
                pool = pool.model_copy(update={"id": name})
            if name in given:
                raise InputError(f"{place}: id: {name!r} is also the id of {given[name]}")
            given[name] = place
            yield Row(place, pool, row)
    if not given:
        raise InputError(f"{source}: there are no rows")
