"""Ranks a group by matches between its members."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection, Mapping
from itertools import combinations

import numpy as np

Match = tuple[int, int]
# From 1, if the first won in both orders, to -1. None if the match has no result.
Play = Callable[[int, int], Awaitable[float | None]]

_ROUND_ROBIN_UP_TO = 8
_EXTRA_ROUNDS = 2


async def standings(size: int, play: Play) -> list[float | None]:
    """From 0 to 1, or None for a member with no result. In a round robin, that is its share of wins. A larger group
    plays Swiss rounds, in which members of like standing meet."""
    if size == 1:
        return [0.5]
    results: dict[Match, float | None] = {}
    is_small = size <= _ROUND_ROBIN_UP_TO
    for _ in range(1 if is_small else math.ceil(math.log2(size)) + _EXTRA_ROUNDS):
        matches = list(combinations(range(size), 2)) if is_small else _swiss(_ratings(size, results), results)
        results |= zip(matches, await asyncio.gather(*(play(*match) for match in matches)), strict=True)
    ratings = _ratings(size, results) * size / (size - 1)
    shares = (0.5 + ratings / (2 * max(1, abs(ratings).max()))).round(9)
    have_played = {member for match, result in results.items() if result is not None for member in match}
    return [float(shares[member]) if member in have_played else None for member in range(size)]


def _ratings(size: int, results: Mapping[Match, float | None]) -> np.ndarray:
    """Those whose differences best fit the results, so that a win over a strong member counts for more."""
    meetings, net = np.zeros((size, size)), np.zeros(size)
    for match, result in results.items():
        if result is not None:
            meetings[np.ix_(match, match)] += [[1, -1], [-1, 1]]
            net[list(match)] += [result, -result]
    return np.linalg.lstsq(meetings, net, rcond=1e-9)[0]


def _swiss(ratings: np.ndarray, played: Collection[Match]) -> list[Match]:
    """Each meets the nearest that it has not met: one that is still free, if there is any."""
    order = np.argsort(-ratings.round(9), kind="stable").tolist()
    matches: list[Match] = []
    free = set(order)
    for place, member in enumerate(order):
        if member in free:
            new = [
                other
                for other in (*order[place + 1 :], *reversed(order[:place]))
                if _match(member, other) not in played
            ]
            if (other := next((other for other in new if other in free), next(iter(new), None))) is not None:
                matches.append(_match(member, other))
                free -= {member, other}
    return matches


def _match(first: int, second: int) -> Match:
    return min(first, second), max(first, second)
