"""What a run folder has spent, and the cap on it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from decert.errors import NotAsked
from decert.terminal import dollars


class Ledger:
    """A call is made only if its highest possible cost fits, beside that of every call that is still out."""

    def __init__(self, spent: float, cap: float | None) -> None:
        self.spent, self.cap = spent, cap
        self._in_flight: list[float] = []
        self._in_batches = 0.0
        self._settled = asyncio.Event()

    def __str__(self) -> str:
        if self.cap is None:
            return f"{dollars(self.spent)} spent" if self.spent else ""
        return f"{dollars(self.spent)} of {dollars(self.cap)} spent"

    def require(self, most: float) -> None:
        """Raises `NotAsked` if waiting for the calls in flight cannot make room."""
        if self._exceeds(most + self._in_batches) and most:
            raise NotAsked(f"a further call could pass the cost cap of {dollars(self.cap or 0)}. Raise it to go on.")

    @asynccontextmanager
    async def holding(self, most: float) -> AsyncIterator[None]:
        await self._wait_for_room(most)
        self._in_flight.append(most)
        try:
            yield
        finally:
            self._in_flight.remove(most)
            self._settled.set()

    async def hold_for_batch(self, most: float) -> None:
        await self._wait_for_room(most)
        self._in_batches += most

    def settle_batches(self, spent: float) -> None:
        self.spent, self._in_batches = spent, 0

    async def _wait_for_room(self, most: float) -> None:
        while most and self.cap is not None and self._exceeds(most + self._in_batches + sum(self._in_flight)):
            self.require(most)
            self._settled.clear()
            await self._settled.wait()

    def _exceeds(self, more: float) -> bool:
        return self.cap is not None and self.spent + more > self.cap
