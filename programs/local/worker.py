"""The one thread on which in-process models compute, so that they do not fight over the cores."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar

Result = TypeVar("Result")

_WORKER = ThreadPoolExecutor(max_workers=1, thread_name_prefix="decert-local")


async def compute(job: Callable[[Event], Result]) -> Result:
    """The job is handed an event that is set when nobody waits for it any more."""
    abandoned = Event()
    try:
        return await asyncio.get_running_loop().run_in_executor(_WORKER, job, abandoned)
    finally:
        abandoned.set()
