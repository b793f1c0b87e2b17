"""Asks the models for what the store lacks, storing each reply as it arrives."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from decert.calls import ChatRequest, Reply
from decert.config.roles import JurorSettings, RoleName, RoleSettings
from decert.errors import BadReply, CallFailed, DecertError, EndpointError, NotAsked, RateLimited, Unavailable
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
from decert.programs.gateway.served import require_served
from decert.terminal import Terminal

Result = TypeVar("Result")

_BYTES_A_TOKEN = 4
# Near the cap, what is left goes to finishing rows, and not to starting them.
_STARTING_ROLES = ("judge", "extractor")


class Gateway(Replay):
    """`cast` lists the roles that may be asked. Nothing is loaded or sent until the store lacks a reply. With no
    `batch_folder`, no role is batched. A role that keeps failing stops all calls, unless `roles_stop_alone`."""

    def __init__(
        self,
        cast: Cast,
        store: CallStore,
        terminal: Terminal,
        max_cost: float | None = None,
        batch_folder: Path | None = None,
        *,
        roles_stop_alone: bool = False,
    ) -> None:
        super().__init__(store)
        self.stopped: Future[None] = Future()  # fails with the error that ends the whole run
        self.ledger = Ledger(store, max_cost)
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
        self._connecting: dict[Endpoint, asyncio.Future[None]] = {}
        self._breaker = Breaker(roles_stop_alone)

    @property
    def reason_to_stop(self) -> str | None:
        return self._breaker.reason or self.ledger.refusal

    @property
    def has_given_up(self) -> bool:
        return self.stopped.done() or self._breaker.reason is not None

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

    def result_of(self, job: Future[Result]) -> Result:
        """Waits for a job, unless an error ends the whole run first."""
        either: list[Future[Any]] = [job, self.stopped]
        wait(either, return_when=FIRST_COMPLETED)
        if self.stopped.done():
            self.stopped.result()
        return job.result()

    async def run_async(self, work: Coroutine[Any, Any, Result]) -> Result:
        """From any other event loop."""
        try:
            return await asyncio.wrap_future(self.jobs.submit(work))
        except asyncio.CancelledError:
            if self.stopped.done():  # the error that ended the run cancels the calls that wait
                self.stopped.result()
            raise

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
            self._opening = self._opening or self.jobs.start(self._open(call))
            await asyncio.shield(self._opening)
        if call.role in _STARTING_ROLES and self.ledger.refusal:
            raise NotAsked(self.ledger.refusal)
        self._breaker.check((call.role, settings.model))
        with naming(call.role, settings):
            endpoint = await self._connected(settings)
            if settings.batch and self._batches:
                await self._set_aside(call, self._batches)
            most = prices.most_usd(prices.price_of(settings), settings, call.request, len(call.samples))
            self.ledger.require(most)
            retries = 0 if settings.in_process else settings.retries
            return await endpoint.persist(retries, partial(self._attempt, call, most, []))

    async def _set_aside(self, call: Call, batches: Batches) -> NoReturn:
        if batches.had_bad_reply(call):
            self._breaker.note_failure((call.role, call.settings.model), BadReply(f"The {call.role}: {call.problem}"))
        await batches.queue(call)
        raise NotAsked("it was set aside for a batch")

    async def _connected(self, settings: RoleSettings) -> Endpoint:
        """Only on its first call, since a role whose replies are all stored needs no server."""
        endpoint = self._endpoints[_place_of(settings)]

        async def connect() -> None:
            for replica in await endpoint.connect():
                self._terminal.say(f"{replica.address} cannot be reached. The other replicas take its share.")
            if isinstance(settings, JurorSettings) and settings.weights and not settings.in_process:
                for replica in (each for each in endpoint.replicas if not each.is_down):
                    await asyncio.to_thread(require_served, settings, str(replica.address))

        if endpoint not in self._connecting:
            self._connecting[endpoint] = self.jobs.start(connect())
        await asyncio.shield(self._connecting[endpoint])
        return endpoint

    async def _open(self, first: Call) -> None:
        check_access(self._cast)
        self._terminal.say_once(hosts_notice(self._cast))
        with naming(first.role, first.settings):
            await self._connected(first.settings)  # before the slow imports
        for role, settings in self._cast:
            if settings.model not in self._backends:
                with naming(role, settings):
                    self._backends[settings.model] = open_backend(settings)
        if self.ledger.cap is not None:
            check_prices(self._cast)
        for role, settings in to_probe(self._cast):
            with suppress(CallFailed, NotAsked):  # only what would end the run matters here
                try:
                    await super().ask(role, settings, PROBE)
                except Unavailable as error:
                    raise error if isinstance(error, RateLimited) else EndpointError(str(error)) from None

    async def _attempt(self, call: Call, most_usd: float, refused: list[str], replica: Replica) -> dict[int, Reply]:
        """`refused` gathers the bad replies to this call."""
        call = call.after(refused)
        self._breaker.check((call.role, call.settings.model))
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
            problems = [problem_with(reply, call.request) for reply in completion.replies]
            self._store.add(call.asked, completion, problems)
            self.ledger.spent += completion.usd or 0
        replica.count(max(0, completion.input_tokens + completion.output_tokens - expected))
        answers = zip(call.samples, completion.replies, problems, strict=False)
        if good := {sample: reply for sample, reply, problem in answers if problem is None}:
            return good
        refused += (reply.text for reply in completion.replies)
        raise BadReply(next(iter(problems), "the response held no reply"))


def _place_of(settings: RoleSettings) -> object:
    return settings.model, frozenset(settings.addresses)
