"""Runs the real audit on a sample of the pools, with stored replies where there are any and guesses for the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from random import Random
from typing import get_args

from decert.building.estimate import Estimate
from decert.building.intake import Intake
from decert.calls import Reply
from decert.config.roles import RoleName
from decert.folders.batches import SentBatch
from decert.folders.call_store import CallStore
from decert.folders.summary import Usage
from decert.programs.audit import Audit
from decert.programs.estimate.guesses import Guesses
from decert.programs.gateway import prices
from decert.programs.gateway.call import Call
from decert.programs.gateway.replay import Replay


def rehearse(intake: Intake, store: CallStore, batches: Iterable[SentBatch], most_pools: int) -> Estimate:
    """The requests of `batches` are paid for already."""
    rows = [row for row, roles in intake.needs.items() if roles]
    drawn = set(Random(0).sample(rows, min(most_pools, len(rows))))
    with closing(_Rehearsal(store, {asked.key for sent in batches for asked in sent.requests.values()})) as rehearsal:
        audit = Audit(intake.config, rehearsal)
        for work in intake.pools(drawn):
            rehearsal.guesses, rehearsal.guessed = Guesses(work), {}
            rehearsal.run(audit.complete(work))
    scale = len(rows) / max(1, len(drawn))
    usage = {
        role: Usage(
            **{name: round(scale * counts[name]) for name in ("calls", "input_tokens", "output_tokens")},
            usd=None if role in rehearsal.unpriced else scale * rehearsal.usd[role],
        )
        for role in get_args(RoleName)
        if (counts := rehearsal.counts.get(role))
    }
    return Estimate(
        pools=len(intake.needs),
        usage=usage,
        usd=scale * sum(rehearsal.usd.values()),
        unpriced=sorted(set().union(*rehearsal.unpriced.values())),
        spent=store.spent(),
    )


class _Rehearsal(Replay):
    guesses: Guesses
    guessed: dict[tuple[str, int], Reply]

    def __init__(self, store: CallStore, paid: set[str]) -> None:
        super().__init__(store)
        self._paid = paid
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.usd: dict[str, float] = defaultdict(float)
        self.unpriced: dict[str, set[str]] = defaultdict(set)

    async def _fetch(self, call: Call) -> dict[int, Reply]:
        from decert.programs.gateway.remote import takes_n

        settings = call.settings
        # A build would have stored the reply to an equal request.
        if (call.key, call.samples[0]) not in self.guessed:
            samples = call.samples if settings.in_process or takes_n(settings) else call.samples[:1]
            texts = {sample: self.guesses.reply_to(call) for sample in samples}
            self.guessed |= {(call.key, sample): Reply(text, "stop") for sample, text in texts.items()}
            if call.key not in self._paid:
                self._count(call, texts.values())
        return {sample: reply for sample in call.samples if (reply := self.guessed.get((call.key, sample)))}

    def _count(self, call: Call, texts: Iterable[str]) -> None:
        read = prices.input_tokens(call.request)
        written = sum(min(prices.tokens_in(text), call.settings.max_tokens) for text in texts)
        self.counts[call.role].update(calls=1, input_tokens=read, output_tokens=written)
        if price := prices.price_of(call.settings, in_batch=call.settings.batch):
            self.usd[call.role] += price.of(read, written)
        else:
            self.unpriced[call.role].add(call.settings.model)
