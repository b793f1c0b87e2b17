"""What a run folder has spent, and the cap on it."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from decert.errors import DecertError, InputError, NotAsked, TimedOut
from decert.folders.call_store import CallStore
from decert.terminal import dollars

# Each round of batches spends a part of what is left under the cap. The last tenth is not worth its many days.
_LAST_SHARE = 0.1


def check_cap(cap: float | None) -> None:
    if cap is not None and not 0 <= cap < math.inf:
        raise InputError(f"max-cost: should be a sum of dollars, 0 or more, and is {cap}")


class Ledger:
    """A call is made only if its highest possible cost fits, beside that of every call that is still out. `refusal`
    is set once a call did not."""

    def __init__(self, store: CallStore, cap: float | None) -> None:
        self.spent, self.cap = store.spent(), cap
        self.refusal: str | None = None
        self._store = store
        self._unanswered = store.unanswered()
        self._in_flight: list[float] = []
        self._in_batches = 0.0
        self._settled = asyncio.Event()

    def __str__(self) -> str:
        if self.cap is None:
            return f"{dollars(self.spent)} spent" if self.spent else ""
        return f"{dollars(self.spent)} of {dollars(self.cap)} spent"

    @property
    def is_nearly_spent(self) -> bool:
        return bool(self.refusal) and self._exceeds(_LAST_SHARE * (self.cap or 0))

    def require(self, most: float) -> None:
        """Raises `NotAsked` if waiting for the calls in flight cannot make room."""
        if most and self._exceeds(most + self._in_batches):
            self.refusal = f"a further call could pass the cost cap of {dollars(self.cap or 0)}. Raise it to go on."
            if self._unanswered:
                self.refusal += f" It counts {dollars(self._unanswered)} for calls that got no answer."
            raise NotAsked(self.refusal)

    @asynccontextmanager
    async def holding(self, most: float) -> AsyncIterator[None]:
        """A call that gets no answer, by a timeout or the end of the process, may still be billed. Its hold stays."""
        if not most or self.cap is None:
            yield
            return
        await self._wait_for_room(most)
        hold = self._store.hold(most)
        self._in_flight.append(most)
        try:
            yield
        except TimedOut:
            self._unanswered += most
            raise
        except DecertError:
            self._store.release(hold)
            raise
        else:
            self._store.release(hold)
        finally:
            self._in_flight.remove(most)
            self._settled.set()

    async def hold_for_batch(self, most: float) -> None:
        await self._wait_for_room(most)
        self._in_batches += most

    def release_batches(self) -> None:
        self._in_batches, self.refusal = 0, None

    async def _wait_for_room(self, most: float) -> None:
        while most and self.cap is not None and self._exceeds(most + self._in_batches + sum(self._in_flight)):
            self.require(most)
            self._settled.clear()
            await self._settled.wait()

    def _exceeds(self, more: float) -> bool:
        return self.cap is not None and self.spent + self._unanswered + more > self.cap
