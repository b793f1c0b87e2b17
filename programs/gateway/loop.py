"""The event loop on which all model calls run."""

import asyncio
import os
from collections.abc import Coroutine, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from threading import Thread
from typing import Any, TypeVar

Result = TypeVar("Result")

_CLOSING_SECONDS = 2


@cache
def background_loop() -> asyncio.AbstractEventLoop:
    """On a thread of its own, since a notebook's loop is already running. One serves the process, as litellm keeps
    its connections by loop."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="decert-gateway", daemon=True).start()
    return loop


if hasattr(os, "register_at_fork"):  # the loop's thread does not survive one
    os.register_at_fork(after_in_child=background_loop.cache_clear)


async def all_of(calls: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Lets every call end before it raises, so that one failure does not throw away the replies of the others."""
    results: list[Result] = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class Jobs:
    """The tasks that one run has on the loop."""

    def __init__(self) -> None:
        self.loop = background_loop()
        self._tasks: set[asyncio.Future[Any]] = set()

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        """From any thread."""

        async def tracked() -> Result:
            return await self.start(work)

        return asyncio.run_coroutine_threadsafe(tracked(), self.loop)

    def start(self, work: Coroutine[Any, Any, Result]) -> asyncio.Future[Result]:
        """From the loop's own thread."""
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def cancel(self) -> None:
        async def cancel_all() -> None:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

        with suppress(TimeoutError):  # the loop may be held by a slow import
            asyncio.run_coroutine_threadsafe(cancel_all(), self.loop).result(_CLOSING_SECONDS)
