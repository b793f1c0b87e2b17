"""Takes one model's batches to OpenAI, and their replies to the store."""

import asyncio
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from tempfile import TemporaryFile
from time import monotonic
from typing import NamedTuple

from openai.types import Batch

from decert.config.roles import RoleSettings
from decert.errors import CallFailed, ConfigError, DecertError, TooLong
from decert.folders.batches import BatchFolder, SentBatch
from decert.folders.call_store import CallStore
from decert.programs.batch import results
from decert.programs.batch.api import BatchApi, Missing, result_lines
from decert.programs.batch.backlog import Backlog, Queued, tokens_of
from decert.programs.gateway.ledger import Ledger
from decert.programs.gateway.prices import price_of

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.2, 60
_LONGEST_FULL_QUEUE_SECONDS = 3600


class Out(NamedTuple):
    """A batch that is out, with the tokens that were then enqueued. An earlier run's has no `shard`."""

    sent: SentBatch
    shard: Sequence[Queued] = ()
    enqueued: int = 0


class Courier:
    """After `deliver`, `failures` has the last error of each request that got no reply."""

    def __init__(self, settings: RoleSettings, folder: BatchFolder, store: CallStore, ledger: Ledger) -> None:
        self.backlog = Backlog()
        self.earlier: list[SentBatch] = []
        self.failures: dict[str, CallFailed] = {}
        self.done: dict[str, int] = {}  # requests, by batch
        self._settings, self._folder, self._store, self._ledger = settings, folder, store, ledger
        self._pause = _FIRST_PAUSE_SECONDS

    async def deliver(self) -> None:
        self._api, self._pause, self.done = BatchApi(self._settings), _FIRST_PAUSE_SECONDS, {}
        self._accepted_at = monotonic()
        try:
            out = [Out(found) for sent in self.earlier if (found := await self._pick_up(sent))]
            self.earlier = []
            while out or self.backlog.waiting:
                while shard := self.backlog.take(enqueued := sum(tokens_of(each.shard) for each in out)):
                    out.append(Out(await self._send(shard), shard, enqueued + tokens_of(shard)))
                await asyncio.sleep(self._pause)
                self._pause = min(1.5 * self._pause, _LONGEST_PAUSE_SECONDS)
                out = [each for each in out if not await self._has_ended(each)]
        finally:
            await self._api.close()

    async def _pick_up(self, sent: SentBatch) -> SentBatch | None:
        if sent.batch_id:
            return sent
        if batch := await self._api.find(sent):
            return self._recorded(sent, batch)
        await self._forget(sent)
        return None

    async def _send(self, shard: Sequence[Queued]) -> SentBatch:
        with TemporaryFile() as lines:
            self.backlog.write(shard, lines)
            file = await self._api.upload(lines)
        sent = SentBatch(
            file_id=file.id,
            uploaded_at=file.created_at,
            model=self._settings.model,
            address=self._settings.address,
            price=price_of(self._settings, in_batch=True),
            requests={queued.custom_id: queued.asked for queued in shard},
        )
        self._folder.write(sent)
        return self._recorded(sent, await self._api.create(sent))

    def _recorded(self, sent: SentBatch, batch: Batch) -> SentBatch:
        self._folder.write(sent := sent.model_copy(update={"batch_id": batch.id}))
        return sent

    async def _has_ended(self, out: Out) -> bool:
        try:
            batch = await self._api.status(str(out.sent.batch_id))
            self.done[batch.id] = batch.request_counts.completed if batch.request_counts else 0
            if results.met_token_limit(batch):
                await self._make_room(out, batch)
            elif batch.status in results.ENDED:
                await self._collect(out, batch)
        except Missing as missing:
            raise ConfigError(
                f"OpenAI has no {missing} for this key. Use the key that sent the batch, or delete "
                f"{self._folder.path_of(out.sent)} to give it up and pay for its requests again."
            ) from None
        if batch.status not in ("validating", "failed"):
            self._accepted_at = monotonic()
        return batch.status in results.ENDED

    async def _make_room(self, out: Out, batch: Batch) -> None:
        await self._forget(out.sent)
        limit = results.token_limit(batch)
        too_long = {queued.custom_id for queued in out.shard if limit and queued.tokens > limit}
        self.failures |= {custom_id: TooLong(results.why_failed(batch)) for custom_id in too_long}
        if out.shard:
            fitting = [queued for queued in out.shard if queued.custom_id not in too_long]
            self.backlog.note_refusal(fitting, out.enqueued, limit)
            if monotonic() - self._accepted_at > _LONGEST_FULL_QUEUE_SECONDS:
                raise DecertError(
                    f"the account's batch queue has stayed full of other jobs: {results.why_failed(batch)}"
                )

    async def _collect(self, out: Out, batch: Batch) -> None:
        with ExitStack() as stack:
            files = []
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                files.append(stack.enter_context(TemporaryFile()))
                await self._api.download(file_id, files[-1])
            self._store.add_batch(batch.id, results.answers(chain.from_iterable(map(result_lines, files)), out.sent))
            found = dict(results.errors(chain.from_iterable(map(result_lines, files)), self._settings))
        self._ledger.spent = self._store.spent()
        await self._forget(out.sent, batch.output_file_id, batch.error_file_id)
        if not out.shard:  # an earlier run's trouble is not this one's
            return
        if batch.status == "failed":
            raise ConfigError(f"OpenAI refused the batch: {results.why_failed(batch)}")
        if batch.status == "cancelled":
            raise DecertError(
                f"batch {batch.id} was cancelled. What it had done is stored, and a rerun sends the rest."
            )
        for custom_id, error in found.items():
            if not isinstance(error, CallFailed):
                raise error
            self.failures[custom_id] = error
        self.backlog.note_success()
        self._pause = _FIRST_PAUSE_SECONDS

    async def _forget(self, sent: SentBatch, *result_files: str | None) -> None:
        self._folder.remove(sent)
        await self._api.delete(sent.file_id, *result_files)
