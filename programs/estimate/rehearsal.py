"""Runs the real work on a sample of the rows, with stored replies where there are any and guesses for the rest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Coroutine, Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, Self, get_args

from decert.building.estimate import Estimate
from decert.calls import Reply
from decert.config.roles import RoleName
from decert.folders.batches import BatchFolder
from decert.folders.call_store import CallStore
from decert.folders.run import PoolFolder
from decert.folders.summary import Usage
from decert.programs.estimate.guesses import Guesses
from decert.programs.gateway import prices
from decert.programs.gateway.call import Call
from decert.programs.gateway.replay import Replay


class Rehearsal(Replay):
    """`drawn` has at most `most` of the `rows`. Without the keys that are `paid` for in batches, nothing is batched."""

    _guesses: Guesses
    _guessed: dict[tuple[str, int], Reply]

    def __init__(self, store: CallStore, rows: Sequence[int], most: int, paid: Collection[str] | None = None) -> None:
        super().__init__(store)
        self.drawn = set(Random(0).sample(rows, min(most, len(rows))))
        self._scale, self._paid = len(rows) / max(1, len(self.drawn)), paid
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._usd: dict[str, float] = defaultdict(float)
        self._unpriced: dict[str, set[str]] = defaultdict(set)

    @classmethod
    def of_a_run(
        cls, store: CallStore, needs: Mapping[int, Collection[RoleName]], folder: PoolFolder | None, most: int
    ) -> Self:
        """`needs` has the roles that each row may call."""
        batches = BatchFolder(folder.batches) if folder else ()
        paid = {asked.key for sent in batches for asked in sent.requests.values()}
        return cls(store, [row for row, roles in needs.items() if roles], most, paid)

    def take(self, guesses: Guesses, job: Coroutine[Any, Any, object]) -> None:
        self._guesses, self._guessed, self._tokens_in = guesses, {}, cache(prices.tokens_in)
        self.run(job)

    def estimate(self, pools: int) -> Estimate:
        usage = {
            role: Usage(
                **{name: round(self._scale * counts[name]) for name in ("calls", "input_tokens", "output_tokens")},
                usd=None if role in self._unpriced else self._scale * self._usd[role],
            )
            for role in get_args(RoleName)
            if (counts := self._counts.get(role))
        }
        return Estimate(
            pools=pools,
            usage=usage,
            usd=self._scale * sum(self._usd.values()),
            unpriced=sorted(set().union(*self._unpriced.values())),
            spent=self._store.spent(),
        )

    async def _fetch(self, call: Call) -> dict[int, Reply]:
        from decert.programs.gateway.remote import takes_n

        settings = call.settings
        # A real run would have stored the reply to an equal request.
        if (call.key, call.samples[0]) not in self._guessed:
            samples = call.samples if settings.in_process or takes_n(settings) else call.samples[:1]
            texts = {sample: self._guesses.reply_to(call) for sample in samples}
            self._guessed |= {(call.key, sample): Reply(text, "stop") for sample, text in texts.items()}
            if call.key not in (self._paid or ()):
                self._count(call, texts.values())
        return {sample: reply for sample in call.samples if (reply := self._guessed.get((call.key, sample)))}

    def _count(self, call: Call, texts: Iterable[str]) -> None:
        read = prices.input_tokens(call.request, self._tokens_in)
        written = sum(min(prices.tokens_in(text), call.settings.max_tokens) for text in texts)
        self._counts[call.role].update(calls=1, input_tokens=read, output_tokens=written)
        if price := prices.price_of(call.settings, in_batch=call.settings.batch and self._paid is not None):
            self._usd[call.role] += price.of(read, written)
        else:
            self._unpriced[call.role].add(call.settings.model)
