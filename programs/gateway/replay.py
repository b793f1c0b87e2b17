"""Answers a request from the store, as far as it can."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from decert.calls import ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.folders.call_store import CallStore
from decert.programs.gateway.call import Call, problem_with
from decert.programs.gateway.loop import Jobs
from decert.programs.gateway.parameters import parameters_of
from decert.records import digest

Result = TypeVar("Result")

_noted: ContextVar[set[str] | None] = ContextVar("noted", default=None)


@contextmanager
def noting_keys(keys: set[str]) -> Iterator[None]:
    """Collects the keys of what this task and its children ask, from which the store can tell the cost."""
    token = _noted.set(keys)
    try:
        yield
    finally:
        _noted.reset(token)


class Replay(ABC):
    def __init__(self, store: CallStore) -> None:
        self.jobs = Jobs()
        self._store = store
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @abstractmethod
    async def _fetch(self, call: Call) -> dict[int, Reply]:
        """At least one of the missing replies, by sample number."""

    async def ask(self, role: RoleName, settings: RoleSettings, request: ChatRequest) -> list[Reply]:
        constraint = request.form.schema or (request.form.regex if settings.uses_grammar else None)
        address = self._store.known_as(settings.model, settings.addresses)
        key = digest(settings.identity, address, parameters_of(settings), request.messages, constraint)
        if (noted := _noted.get()) is not None:
            noted.add(key)
        # Equal requests wait for each other, so that they share one reply, as they will on a rerun.
        async with self._asking.setdefault(key, asyncio.Lock()):
            replies: dict[int, Reply] = {}
            problem = None
            for sample, reply in self._store.replies(key):  # a batch's replies are stored unread
                if sample not in replies and not (problem := problem_with(reply, request)):
                    replies[sample] = reply
            while missing := [sample for sample in request.samples if sample not in replies]:
                replies |= await self._fetch(Call(role, settings, request, key, missing, problem))
        return [replies[sample] for sample in request.samples]

    def result_of(self, job: Future[Result]) -> Result:
        return job.result()

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        """From any thread but the loop's."""
        return self.result_of(self.jobs.submit(work))

    def close(self) -> None:
        self.jobs.cancel()
