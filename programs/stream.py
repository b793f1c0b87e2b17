"""Works on many pools at once, and hands them back in their order."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from decert.building.work import Work
from decert.programs.audit import Audit
from decert.programs.gateway.gateway import Gateway

# How many pools may wait in memory behind a slow one, beside those in progress.
_WAITING_POOLS = 1024


def completed(pools: Iterable[Work], audit: Audit, gateway: Gateway, advance: Callable[[], None]) -> Iterator[Work]:
    # Enough pools to fill every endpoint, and no more: a pool's calls then come close together, for prefix caches.
    in_progress = asyncio.Semaphore(gateway.capacity + 1)
    queue: deque[Future[Work]] = deque()

    async def complete(work: Work) -> Work:
        async with in_progress:
            await audit.complete(work)
        advance()
        return work

    def oldest() -> Work:
        either: list[Future[Any]] = [queue[0], gateway.stopped]
        wait(either, return_when=FIRST_COMPLETED)
        if gateway.stopped.done():
            gateway.stopped.result()
        return queue.popleft().result()

    for work in pools:
        if work.roles_needed():
            queue.append(gateway.submit(complete(work)))
        else:
            queue.append(Future())
            queue[-1].set_result(work)
            advance()
        while queue and (queue[0].done() or len(queue) > gateway.capacity + _WAITING_POOLS):
            yield oldest()
    while queue:
        yield oldest()
