"""Answers a request from the store, or else from its model, storing each reply as it arrives."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Coroutine, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from decert.calls import BROKEN_OFF, ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.errors import BadReply, CallFailed, DecertError, Refused
from decert.folders.call_store import CallStore
from decert.programs.gateway.backend import Backend, open_backend
from decert.programs.gateway.cast import PROBE, Cast, check_access, hosts_notice, to_probe
from decert.programs.gateway.endpoint import Endpoint
from decert.programs.gateway.loop import background_loop
from decert.programs.gateway.parameters import parameters_of
from decert.records import digest
from decert.terminal import Terminal

Result = TypeVar("Result")

# A role that fails this often before its first good reply is set up wrongly, and the other roles should stop spending.
_HOPELESS_FAILURES = 24
_CLOSING_SECONDS = 2


class Gateway:
    """`cast` lists the roles that may be asked. Nothing is loaded or sent until the store lacks a reply."""

    def __init__(self, cast: Cast, store: CallStore, terminal: Terminal) -> None:
        self.loop = background_loop()
        self.stopped: Future[None] = Future()  # fails with the error that ends the whole run
        self._cast, self._store, self._terminal = cast, store, terminal
        limits: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for _, settings in cast:
            limits[settings.model, settings.address].append(1 if settings.in_process else settings.concurrency)
        self.capacity = sum(map(min, limits.values()))
        self._endpoints = {place: Endpoint(min(values)) for place, values in limits.items()}
        self._backends: dict[str, Backend] = {}
        self._opening: asyncio.Future[None] | None = None
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._tasks: set[asyncio.Future[Any]] = set()
        self._answered: set[tuple[RoleName, str]] = set()
        self._failures: Counter[tuple[RoleName, str]] = Counter()
        self._given_up: str | None = None

    def submit(self, work: Coroutine[Any, Any, Result]) -> Future[Result]:
        """Runs `work` on the gateway's loop, from any thread, until it ends or the gateway closes."""

        async def tracked() -> Result:
            return await self._track(work)

        return asyncio.run_coroutine_threadsafe(tracked(), self.loop)

    async def ask(self, role: RoleName, settings: RoleSettings, request: ChatRequest) -> list[Reply]:
        """Raises `CallFailed` if this request has no answer, and another `DecertError` if the run cannot go on."""
        try:
            replies = await self._replies(role, settings, request)
        except CallFailed as failure:
            self._note_failure((role, settings.model), failure)
            raise
        except DecertError as error:
            if not self.stopped.done():
                self.stopped.set_exception(error)
            raise
        self._answered.add((role, settings.model))
        return replies

    def close(self) -> None:
        async def cancel_all() -> None:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

        with suppress(TimeoutError):  # the loop may be held by a slow import
            asyncio.run_coroutine_threadsafe(cancel_all(), self.loop).result(_CLOSING_SECONDS)

    def _track(self, work: Coroutine[Any, Any, Result]) -> asyncio.Future[Result]:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _replies(self, role: RoleName, settings: RoleSettings, request: ChatRequest) -> list[Reply]:
        constraint = request.form.schema or (request.form.regex if settings.in_process else None)
        key = digest(settings.model, settings.address, parameters_of(settings), request.messages, constraint)
        # Equal requests wait for each other, so that they share one reply, as they will on a rerun.
        async with self._asking.setdefault(key, asyncio.Lock()):
            replies = self._store.good_replies(key)
            while missing := [sample for sample in request.samples if sample not in replies]:
                if request is not PROBE:
                    self._opening = self._opening or self._track(self._open())
                    await asyncio.shield(self._opening)
                attempt = partial(self._attempt, role, settings, request, key, missing)
                with _naming(role, settings):
                    replies |= await self._endpoints[settings.model, settings.address].persist(settings, attempt)
        return [replies[sample] for sample in request.samples]

    async def _open(self) -> None:
        check_access(self._cast)
        self._terminal.say(hosts_notice(self._cast))
        for role, settings in self._cast:
            if settings.model not in self._backends:
                with _naming(role, settings):
                    self._backends[settings.model] = open_backend(settings)
        for role, settings in to_probe(self._cast):
            with suppress(CallFailed):  # only what would end the run matters here
                await self._replies(role, settings, PROBE)

    async def _attempt(
        self, role: RoleName, settings: RoleSettings, request: ChatRequest, key: str, samples: Sequence[int]
    ) -> dict[int, Reply]:
        if self.stopped.done():
            raise asyncio.CancelledError
        if self._given_up:
            raise CallFailed(f"it was not asked, since another call kept failing. {self._given_up}")
        completion = await self._backends[settings.model].complete(settings, request, len(samples))
        problems = [_problem_with(reply, request) for reply in completion.replies]
        self._store.add(
            key=key,
            role=role,
            model=settings.model,
            parameters=parameters_of(settings),
            completion=completion,
            samples=samples,
            problems=problems,
        )
        answers = zip(samples, completion.replies, problems, strict=False)
        if good := {sample: reply for sample, reply, problem in answers if problem is None}:
            return good
        raise BadReply(next(iter(problems), "the response held no reply"))

    def _note_failure(self, who: tuple[RoleName, str], failure: CallFailed) -> None:
        if who not in self._answered and not isinstance(failure, Refused) and not self._given_up:
            self._failures[who] += 1
            if self._failures[who] >= _HOPELESS_FAILURES:
                self._given_up = str(failure)


@contextmanager
def _naming(role: RoleName, settings: RoleSettings) -> Iterator[None]:
    try:
        yield
    except DecertError as error:
        place = "" if settings.in_process else f" at {settings.host}"
        raise type(error)(f"The {role} ({settings.model}{place}) failed: {error}") from None


def _problem_with(reply: Reply, request: ChatRequest) -> str | None:
    if reply.finish_reason in BROKEN_OFF:
        return f"the server broke the reply off ({reply.finish_reason})"
    try:
        request.form.read(reply)
    except BadReply as problem:
        return str(problem)
    return None
