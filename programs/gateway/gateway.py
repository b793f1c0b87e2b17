"""Asks the models for what the store lacks, storing each reply as it arrives."""

import asyncio
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from decert.calls import ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.errors import BadReply, CallFailed, DecertError, NotAsked
from decert.folders.call_store import CallStore
from decert.programs.batch.batches import Batches
from decert.programs.gateway import prices
from decert.programs.gateway.backend import Backend, open_backend
from decert.programs.gateway.breaker import Breaker
from decert.programs.gateway.call import Call, naming, problem_with
from decert.programs.gateway.cast import PROBE, Cast, check_access, check_prices, hosts_notice, to_probe
from decert.programs.gateway.endpoint import Endpoint
from decert.programs.gateway.ledger import Ledger
from decert.programs.gateway.replay import Replay
from decert.programs.gateway.replica import Replica
from decert.terminal import Terminal

_BYTES_A_TOKEN = 4


class Gateway(Replay):
    """`cast` lists the roles that may be asked. Nothing is loaded or sent until the store lacks a reply. With no
    `batch_folder`, no role is batched."""

    def __init__(
        self,
        cast: Cast,
        store: CallStore,
        terminal: Terminal,
        max_cost: float | None = None,
        batch_folder: Path | None = None,
    ) -> None:
        super().__init__(store)
        self.stopped: Future[None] = Future()  # fails with the error that ends the whole run
        self.ledger = Ledger(store.spent(), max_cost)
        self._cast, self._terminal = cast, terminal
        self._batches = Batches(batch_folder, cast, store, self.ledger, terminal) if batch_folder else None
        sharers: dict[object, list[RoleSettings]] = defaultdict(list)
        for _, settings in cast:
            sharers[_place_of(settings)].append(settings)
            store.note_replicas(settings.model, settings.addresses)
        self._endpoints = {place: Endpoint(roles) for place, roles in sharers.items()}
        self.capacity = sum(each.concurrency for endpoint in self._endpoints.values() for each in endpoint.replicas)
        self._backends: dict[str, Backend] = {}
        self._opening: asyncio.Future[None] | None = None
        self._breaker = Breaker()

    async def ask(self, role: RoleName, settings: RoleSettings, request: ChatRequest) -> list[Reply]:
        """Raises `CallFailed` if this request has no answer, `NotAsked` if it was not sent, and another `DecertError`
        if the run cannot go on."""
        try:
            replies = await super().ask(role, settings, request)
        except CallFailed as failure:
            self._breaker.note_failure((role, settings.model), failure)
            raise
        except DecertError as error:
            if not self.stopped.done() and not isinstance(error, NotAsked):
                self.stopped.set_exception(error)
            raise
        self._breaker.note_answer((role, settings.model))
        return replies

    def run_batches(self) -> bool:
        """Sends the requests that wait for a batch, and waits for those and for an earlier run's. False if there
        were none."""
        return self._batches is not None and self.jobs.submit(self._batches.run()).result()

    def close(self) -> None:
        super().close()
        if self._batches:
            self._batches.close()

    async def _fetch(self, call: Call) -> dict[int, Reply]:
        settings = call.settings
        if call.request is not PROBE:
            self._opening = self._opening or self.jobs.start(self._open())
            await asyncio.shield(self._opening)
        self._breaker.check()
        with naming(call.role, settings):
            if settings.batch and self._batches:
                await self._batches.queue(call)
                raise NotAsked("it waits for a batch")
            most = prices.most_usd(prices.price_of(settings), settings, call.request, len(call.samples))
            self.ledger.require(most)
            retries = 0 if settings.in_process else settings.retries
            return await self._endpoints[_place_of(settings)].persist(retries, partial(self._attempt, call, most))

    async def _open(self) -> None:
        check_access(self._cast)
        self._terminal.say(hosts_notice(self._cast))
        for role, settings in {_place_of(settings): (role, settings) for role, settings in self._cast[::-1]}.values():
            with naming(role, settings):
                for replica in await self._endpoints[_place_of(settings)].connect():
                    self._terminal.say(f"{replica.address} cannot be reached. The other replicas take its share.")
        for role, settings in self._cast:
            if settings.model not in self._backends:
                with naming(role, settings):
                    self._backends[settings.model] = open_backend(settings)
        if self.ledger.cap is not None:
            check_prices(self._cast)
        for role, settings in to_probe(self._cast):
            with suppress(CallFailed, NotAsked):  # only what would end the run matters here
                await super().ask(role, settings, PROBE)

    async def _attempt(self, call: Call, most_usd: float, replica: Replica) -> dict[int, Reply]:
        self._breaker.check()
        self.ledger.require(most_usd)
        expected = prices.input_bytes(call.request) // _BYTES_A_TOKEN
        await replica.pace(expected)
        async with self.ledger.holding(most_usd):
            if self.stopped.done():
                raise asyncio.CancelledError
            backend = self._backends[call.settings.model]
            completion = await backend.complete(call.settings, call.request, len(call.samples), replica.address)
            if most_usd and completion.usd is None:  # the server reports no usage, and a cap must still hold
                completion = completion._replace(usd=most_usd if self.ledger.cap is not None else None)
            self.ledger.spent += completion.usd or 0
        replica.count(max(0, completion.input_tokens + completion.output_tokens - expected))
        problems = [problem_with(reply, call.request) for reply in completion.replies]
        self._store.add(call.asked, completion, problems)
        answers = zip(call.samples, completion.replies, problems, strict=False)
        if good := {sample: reply for sample, reply, problem in answers if problem is None}:
            return good
        raise BadReply(next(iter(problems), "the response held no reply"))


def _place_of(settings: RoleSettings) -> object:
    return settings.model, frozenset(settings.addresses)
