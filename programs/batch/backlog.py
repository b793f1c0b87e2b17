"""The requests that wait for a batch, and how many of them the next may hold."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from decert.folders.call_store import Asked

# OpenAI's limits for one batch.
MOST_REQUESTS = 50_000
MOST_BYTES = 200_000_000

# Our count of tokens is not quite OpenAI's.
_SAFE_SHARE = 0.9


class Queued(NamedTuple):
    custom_id: str
    asked: Asked
    tokens: int
    offset: int
    size: int


def tokens_of(shard: Iterable[Queued]) -> int:
    return sum(queued.tokens for queued in shard)


class Backlog:
    """The bodies wait on disk. An account may have only so many tokens in a model's queue, and OpenAI tells how many
    only by failing a batch, so `room` is learned."""

    def __init__(self) -> None:
        self.waiting: deque[Queued] = deque()
        self.room = self._most_room = math.inf
        self._lines = TemporaryFile()  # noqa: SIM115

    def add(self, custom_id: str, asked: Asked, tokens: int, line: bytes) -> None:
        self.waiting.append(Queued(custom_id, asked, tokens, self._lines.seek(0, 2), len(line)))
        self._lines.write(line)

    def take(self, enqueued: int) -> list[Queued]:
        """The next batch, given the tokens that are out. It is empty while there is room for only a sliver."""
        free = self.room - enqueued
        if enqueued and free < min(self.room / 2, tokens_of(self.waiting)):
            return []
        shard: list[Queued] = []
        size = 0
        while self.waiting and len(shard) < MOST_REQUESTS:
            size, free = size + self.waiting[0].size, free - self.waiting[0].tokens
            if (size > MOST_BYTES or free < 0) and (shard or (enqueued and free < 0)):
                break
            shard.append(self.waiting.popleft())
        return shard

    def write(self, shard: Sequence[Queued], file: IO[bytes]) -> None:
        for queued in shard:
            self._lines.seek(queued.offset)
            file.write(self._lines.read(queued.size))

    def note_refusal(self, shard: Sequence[Queued], enqueued: int, limit: int | None) -> None:
        """`enqueued` is what was out with this batch, and `limit` what OpenAI named."""
        self.waiting.extendleft(reversed(shard))
        self._most_room = limit * _SAFE_SHARE if limit else self._most_room
        self.room = min(self.room, self._most_room)
        if enqueued <= self.room:  # the account's other jobs hold the rest
            self.room = enqueued / 2

    def note_success(self) -> None:
        self.room = min(2 * self.room, self._most_room)

    def close(self) -> None:
        self._lines.close()
