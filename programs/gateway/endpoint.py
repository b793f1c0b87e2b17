"""One model at one address: its limit on concurrent calls, and when to try it again."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential_jitter

from decert.config.roles import RoleSettings
from decert.errors import BadReply, EndpointError, Unavailable

Result = TypeVar("Result")

_BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.5)
_LONGEST_WAIT_SECONDS = 600


class Endpoint:
    def __init__(self, concurrency: int) -> None:
        self._slots = asyncio.Semaphore(concurrency)
        self._was_reached = False

    async def persist(self, settings: RoleSettings, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """The only retry layer. A call keeps its slot while it waits, so a busy server gets no new calls meanwhile."""

        def give_up(state: RetryCallState) -> bool:
            error = _error_of(state)
            if isinstance(error, Unavailable) and error.unreachable:
                # A server that was never up is a mistake in the config. One that was may be restarting.
                return state.attempt_number > (settings.retries if self._was_reached else min(1, settings.retries))
            self._was_reached = True
            return state.attempt_number > (0 if settings.in_process else settings.retries)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type((Unavailable, BadReply)), stop=give_up, wait=_wait, reraise=True
        )
        async with self._slots:
            try:
                result: Result = await retrying(attempt)
            except Unavailable as error:
                raise EndpointError(str(error)) if error.unreachable else error from None
        self._was_reached = True
        return result


def _error_of(state: RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _wait(state: RetryCallState) -> float:
    error = _error_of(state)
    if not isinstance(error, Unavailable):
        return 0
    return max(_BACK_OFF(state), min(error.retry_after or 0, _LONGEST_WAIT_SECONDS))
