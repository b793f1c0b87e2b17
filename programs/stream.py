"""Works on many rows at once, and hands the results back in their order."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from decert.errors import DecertError, NotAsked
from decert.programs.gateway.endpoint import keep_calls_together
from decert.programs.gateway.gateway import Gateway

Row = TypeVar("Row")
Result = TypeVar("Result")

# How far the fastest endpoint may run ahead of the slowest. These rows wait in memory.
_ROWS_AHEAD = 1024


def in_order(
    rows: Iterable[Row],
    job: Callable[[Row], Awaitable[Result]],
    gateway: Gateway,
    advance: Callable[[], None] = lambda: None,
    shortcut: Callable[[Row], Result | None] = lambda _: None,
) -> Iterator[Result]:
    """`shortcut` gives the result of a row that needs no call."""
    window = gateway.capacity + _ROWS_AHEAD
    # Under a cap no endpoint runs ahead, so that the money goes to rows that get finished.
    in_progress = asyncio.Semaphore(window if gateway.ledger.cap is None else gateway.capacity + 1)
    queue: deque[Future[Result]] = deque()

    async def complete(row: Row) -> Result:
        keep_calls_together()
        async with in_progress:
            result = await job(row)
        advance()
        return result

    try:
        for row in rows:
            if (ready := shortcut(row)) is None:
                queue.append(gateway.jobs.submit(complete(row)))
            else:
                queue.append(Future())
                queue[-1].set_result(ready)
                advance()
            while queue and (queue[0].done() or len(queue) > window):
                yield gateway.result_of(queue.popleft())
        while queue:
            yield gateway.result_of(queue.popleft())
    except NotAsked as reason:
        raise DecertError(f"Stopped early: {reason}") from None
    finally:
        for unwanted in queue:  # a reader who stops early must not go on paying
            unwanted.cancel()
