"""The one reader of input rows."""

from collections import Counter
from collections.abc import Iterator

from decert.data.pool import Pool
from decert.data.shapes import to_pool
from decert.data.source import Data, source_name, source_rows
from decert.errors import InputError
from decert.records import located

_ID_LENGTH = 16


def read_pools(data: Data, split: str | None = None) -> Iterator[tuple[str, Pool]]:
    """Each row in the native form and with an id, after the words that say where it stands."""
    given: dict[str, str] = {}
    made: Counter[str] = Counter()
    for place, row in source_rows(data, split):
        with located(place):
            pool = to_pool(row)
        if (name := pool.id) is None:
            name = pool.content_key()[:_ID_LENGTH]
            made[name] += 1
            name += f"-{made[name]}" if made[name] > 1 else ""
            pool = pool.model_copy(update={"id": name})
        if name in given:
            raise InputError(f"{place}: id: {name!r} is also the id of {given[name]}")
        given[name] = place
        yield place, pool
    if not given:
        raise InputError(f"{source_name(data)}: there are no rows")
