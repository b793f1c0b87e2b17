"""Keeps some prompts back for a test."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from networkx.utils import UnionFind

from decert.data.reader import Row
from decert.errors import InputError
from decert.records import digest

_SHARE, _MOST_PAIRS = 0.1, 2000


class Survey(NamedTuple):
    """`units` are the sets of prompt keys that stay together, each with its number of pairs that have a winner."""

    fingerprint: str
    units: dict[frozenset[str], int]

    @property
    def prompts(self) -> frozenset[str]:
        return frozenset().union(*self.units)


def survey(rows: Iterable[Row]) -> Survey:
    content, pairs, linked = hashlib.sha256(), Counter[str](), UnionFind(list[str]())
    for _, pool, _ in rows:
        content.update(pool.to_json().encode())
        pairs[key := pool.prompt_key()] += pool.winner != "tie"
        linked.union(key, pool.group_key() if pool.group else key)
    units = (frozenset(key for key in keys if key in pairs) for keys in linked.to_sets())
    return Survey(content.hexdigest(), {unit: sum(map(pairs.__getitem__, unit)) for unit in units})


def check_holdout(holdout: float | None) -> None:
    if holdout is not None and not (0 < holdout < 1 or (1 <= holdout < math.inf and holdout % 1 == 0)):
        raise InputError(f"holdout: should be a share below 1, or a number of pairs, and is {holdout}")


def pairs_to_hold(holdout: float | None, pairs: int, limit: int | None) -> int:
    if holdout is None:
        return min(_MOST_PAIRS, math.ceil(_SHARE * min(pairs, limit or pairs)))
    return math.ceil(holdout * pairs if holdout < 1 else holdout)


def held_out(found: Survey, wanted: int, seed: int, source: str) -> frozenset[str]:
    """The prompt keys of whole units, in a seeded order, until they hold `wanted` pairs."""
    keys: set[str] = set()
    count = 0
    for unit in sorted(found.units, key=lambda unit: digest("holdout", seed, min(unit))):
        if count < wanted and found.units[unit]:
            keys |= unit
            count += found.units[unit]
    if count == sum(found.units.values()):
        raise InputError(f"{source}: has too few prompts to hold out {wanted:,} pairs and train on the rest")
    return frozenset(keys)
