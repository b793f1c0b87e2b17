"""Chooses the pools that a page shows: all if they fit, and else a seeded sample in which every kind is present."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import Generic, TypeVar

from decert.records import digest

Item = TypeVar("Item")

MOST_POOLS, _OF_EACH_KIND = 400, 25


@dataclass(order=True)
class Exhibit(Generic[Item]):
    draw: str
    place: int
    item: Item = field(compare=False)
    domain: str = field(compare=False)
    kinds: tuple[str, ...] = field(compare=False)


class Gallery(Generic[Item]):
    """`kinds` counts all that were offered."""

    def __init__(self) -> None:
        self.offered, self.kinds = 0, Counter[str]()
        self._heaps: dict[str | None, list[Exhibit[Item]]] = defaultdict(list)

    def offer(self, name: object, domain: str, kinds: Iterable[str], item: Item) -> None:
        self.offered += 1
        exhibit = Exhibit(digest(name, "gallery"), self.offered, item, domain, tuple(dict.fromkeys(kinds)))
        self.kinds.update(exhibit.kinds)
        for kind in (None, *exhibit.kinds):
            has_room = len(self._heaps[kind]) < (_OF_EACH_KIND if kind else MOST_POOLS)
            add: Callable[..., object] = heapq.heappush if has_room else heapq.heappushpop
            add(self._heaps[kind], exhibit)

    def exhibits(self) -> Iterator[Exhibit[Item]]:
        """The kinds take turns, so that a page which stops early still has each."""
        turns = zip_longest(*(sorted(heap, reverse=True) for heap in self._heaps.values()))
        return iter({each.place: each for each in chain.from_iterable(turns) if each}.values())
