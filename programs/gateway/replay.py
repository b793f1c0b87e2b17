"""Answers a request from the store, as far as it can."""

import asyncio
from abc import ABC, abstractmethod
from weakref import WeakValueDictionary

from decert.calls import ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.folders.call_store import CallStore
from decert.programs.gateway.call import Call, problem_with
from decert.programs.gateway.loop import Jobs
from decert.programs.gateway.parameters import parameters_of
from decert.records import digest


class Replay(ABC):
    def __init__(self, store: CallStore) -> None:
        self.jobs = Jobs()
        self._store = store
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @abstractmethod
    async def _fetch(self, call: Call) -> dict[int, Reply]:
        """At least one of the missing replies, by sample number."""

    async def ask(self, role: RoleName, settings: RoleSettings, request: ChatRequest) -> list[Reply]:
        constraint = request.form.schema or (request.form.regex if settings.in_process else None)
        address = self._store.known_as(settings.model, settings.addresses)
        key = digest(settings.model, address, parameters_of(settings), request.messages, constraint)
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

    def close(self) -> None:
        self.jobs.cancel()
