"""One model and its replicas: which of them takes a call, and when the call is tried again."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextvars import ContextVar
from time import monotonic
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential_jitter

from decert.config.roles import RoleSettings
from decert.errors import BadReply, EndpointError, RateLimited, TimedOut, Unavailable, Unreachable
from decert.programs.gateway.replica import LONGEST_WAIT_SECONDS, Replica

Result = TypeVar("Result")

_BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.5)
# Rate limits are by the minute. Until that has passed with no answer at all, a 429 uses up no try.
_RATE_WINDOW_SECONDS = 65

_homes: ContextVar[dict["Endpoint", Replica]] = ContextVar("homes")


def keep_calls_together() -> None:
    """From here on, this task's calls and its children's stay on one replica, whose cache then holds their prefix."""
    _homes.set({})


class Endpoint:
    def __init__(self, roles: Sequence[RoleSettings]) -> None:
        self.replicas = [Replica(address, roles) for address in roles[0].addresses]
        self._door = asyncio.Lock()
        self._freed = asyncio.Event()
        self._was_reached = False
        self._answered_at = float("-inf")

    async def connect(self) -> list[Replica]:
        """Gives the replicas that cannot be reached, and raises if that is all of them."""

        async def check(replica: Replica) -> None:
            try:
                await replica.connect()
            except Unreachable as error:
                replica.note_failure(error)

        await asyncio.gather(*map(check, self.replicas))
        if all(replica.is_down for replica in self.replicas):
            raise EndpointError(str(Unreachable()))
        return [replica for replica in self.replicas if replica.is_down]

    async def persist(self, retries: int, attempt: Callable[[Replica], Awaitable[Result]]) -> Result:
        """The only retry layer. A call counts as load while it waits, so a failing server is sent no new pools."""
        homes, failures, must_move = _homes.get({}), 0, False
        replica = await self._admitted(homes)

        async def once() -> Result:
            nonlocal replica
            if (must_move or replica.is_resting) and (other := self._substitute(replica)):
                self._leave(replica)
                replica = self._enter(other, homes)
            return await self._try(replica, attempt)

        def give_up(state: RetryCallState) -> bool:
            nonlocal failures, must_move
            error = _error_of(state)
            must_move = isinstance(error, Unavailable)
            if isinstance(error, RateLimited) and monotonic() - self._answered_at < _RATE_WINDOW_SECONDS:
                return False
            failures += 1
            # A server that was never up is a mistake in the config. One that was may be restarting.
            allowed = retries if self._was_reached else min(1, retries)
            return failures > allowed + (len(self.replicas) - 1 if must_move else 0)

        retry = retry_if_exception_type((Unavailable, BadReply))
        try:
            result: Result = await AsyncRetrying(retry=retry, stop=give_up, wait=_wait, reraise=True)(once)
        except Unreachable as error:
            raise EndpointError(str(error)) if all(each.is_down for each in self.replicas) else error from None
        except TimedOut as error:
            raise error if self._was_reached else EndpointError(f"it has answered no call. {error}") from None
        finally:
            self._leave(replica)
        return result

    async def _try(self, replica: Replica, attempt: Callable[[Replica], Awaitable[Result]]) -> Result:
        async with replica.slots:
            try:
                if replica.is_down:
                    await replica.connect()
                result = await attempt(replica)
            except Unavailable as error:
                self._was_reached |= not isinstance(error, Unreachable | TimedOut)
                replica.note_failure(error)
                raise
            except BadReply:
                self._note_answer(replica)
                raise
        self._note_answer(replica)
        return result

    async def _admitted(self, homes: dict["Endpoint", Replica]) -> Replica:
        """A pool that is under way goes first. A new one waits for a replica with a free slot."""
        if self not in homes:
            async with self._door:
                while self not in homes and (best := self._best()).load >= best.concurrency:
                    self._freed.clear()
                    await self._freed.wait()
                return self._enter(homes.get(self) or self._best(), homes)
        return self._enter(homes[self], homes)

    def _best(self) -> Replica:
        return min(self.replicas, key=lambda each: (each.is_resting, each.is_resting and each.is_down, each.load))

    def _substitute(self, replica: Replica) -> Replica | None:
        others = (each for each in self.replicas if each is not replica and (replica.is_down or not each.is_down))
        return min(others, key=lambda each: (each.is_down, each.is_resting, each.load), default=None)

    def _enter(self, replica: Replica, homes: dict["Endpoint", Replica]) -> Replica:
        homes[self] = replica
        replica.load += 1
        return replica

    def _leave(self, replica: Replica) -> None:
        replica.load -= 1
        self._freed.set()

    def _note_answer(self, replica: Replica) -> None:
        self._was_reached, self._answered_at = True, monotonic()
        replica.note_answer()


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    error = _error_of(state)
    if not isinstance(error, Unavailable):
        return 0
    return max(_BACK_OFF(state), min(error.retry_after or 0, LONGEST_WAIT_SECONDS))
