"""A causal language model in this process. Requests that wait together are answered together."""

import asyncio
from dataclasses import dataclass
from functools import partial
from threading import Event

from decert.calls import ChatRequest, Completion
from decert.config.roles import RoleSettings
from decert.errors import TooLong
from decert.programs.local import models
from decert.programs.local.decoding import Decoder, Manner, Prompt
from decert.programs.local.worker import compute
from decert.records import digest

_GATHERING_SECONDS = 0.05
_MOST_REPLIES, _MOST_PROMPT_TOKENS = 16, 2**14  # bound the memory of a batch
_MOST_PADDING = 1 / 3


@dataclass(eq=False)
class _Order:
    prompt: Prompt
    manner: Manner
    completion: Completion | None = None


class LocalChat:
    def __init__(self, name: str) -> None:
        self.decoder = Decoder(name)
        self._waiting: list[_Order] = []

    async def complete(
        self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None
    ) -> Completion:
        [tokens], context = models.prompt_tokens(self.decoder.tokenizer, [request.messages]), self.decoder.context
        if len(tokens) >= context:
            raise TooLong(f"the request has {len(tokens):,} tokens, and its context holds {context:,}")
        seeds = [int(digest(request.messages, sample)[:8], 16) for sample in request.samples[-count:]]
        temperature = 1 if settings.temperature is None else settings.temperature
        manner = Manner(temperature, settings.top_p or 1, min(settings.max_tokens, context - len(tokens)))
        order = _Order(Prompt(tokens, seeds, request.form if settings.uses_grammar else None), manner)
        self._waiting.append(order)
        try:
            await asyncio.sleep(_GATHERING_SECONDS)
            return await compute(partial(self._fill, order))
        finally:
            self._waiting.remove(order)

    def _fill(self, order: _Order, abandoned: Event) -> Completion:
        if order.completion:
            return order.completion
        batch = self._batch_around(order)
        completions = self.decoder.write([each.prompt for each in batch], order.manner, abandoned)
        if not abandoned.is_set():  # otherwise they were cut short
            for each, completion in zip(batch, completions, strict=True):
                each.completion = completion
        return completions[0]

    def _batch_around(self, first: _Order) -> list[_Order]:
        batch = [first]
        others = [each for each in list(self._waiting) if each.manner == first.manner and not each.completion]
        for other in sorted(others, key=lambda each: abs(len(each.prompt.tokens) - len(first.prompt.tokens))):
            lengths = [len(each.prompt.tokens) for each in (*batch, other) for _ in each.prompt.seeds]
            padded = len(lengths) * max(lengths)
            fits = len(lengths) <= _MOST_REPLIES and padded <= _MOST_PROMPT_TOKENS
            if other is not first and fits and padded - sum(lengths) <= _MOST_PADDING * padded:
                batch.append(other)
        return batch
