"""Works on many pools at once, and hands them back in their order."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future

from decert.building.plan import roles_needed
from decert.building.work import Work
from decert.programs.audit import Audit
from decert.programs.gateway.endpoint import keep_calls_together
from decert.programs.gateway.gateway import Gateway

# How far the fastest endpoint may run ahead of the slowest. These pools wait in memory.
_POOLS_AHEAD = 1024


def completed(pools: Iterable[Work], audit: Audit, gateway: Gateway, advance: Callable[[], None]) -> Iterator[Work]:
    window = gateway.capacity + _POOLS_AHEAD
    # Under a cap no endpoint runs ahead, so that the money goes to pools that get finished.
    in_progress = asyncio.Semaphore(window if gateway.ledger.cap is None else gateway.capacity + 1)
    queue: deque[Future[Work]] = deque()

    async def complete(work: Work) -> Work:
        keep_calls_together()
        async with in_progress:
            await audit.complete(work)
        advance()
        return work

    for work in pools:
        if roles_needed(work):
            queue.append(gateway.jobs.submit(complete(work)))
        else:
            queue.append(Future())
            queue[-1].set_result(work)
            advance()
        while queue and (queue[0].done() or len(queue) > window):
            yield gateway.result_of(queue.popleft())
    while queue:
        yield gateway.result_of(queue.popleft())
