"""A causal language model in this process."""

from functools import partial
from threading import Event
from typing import Any

import llguidance.hf
import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from decert.calls import ChatRequest, Completion, Reply
from decert.config.roles import RoleSettings
from decert.errors import TooLong
from decert.programs.local import models
from decert.programs.local.grammar import GrammarMask
from decert.programs.local.worker import compute
from decert.records import digest


class LocalChat:
    def __init__(self, name: str) -> None:
        self.tokenizer = models.load_chat_tokenizer(name)
        self.model = models.load_model(AutoModelForCausalLM, name).to(models.device())
        self._end = self.tokenizer.eos_token_id
        # The model's own sampling defaults would fill in whatever a request leaves unsaid.
        self.model.generation_config = GenerationConfig(eos_token_id=self._end, pad_token_id=self._end)
        size = self.model.config.get_text_config().vocab_size
        self._vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=size)

    async def complete(
        self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None
    ) -> Completion:
        return await compute(partial(self._generate, settings, request, count))

    @torch.inference_mode()
    def _generate(self, settings: RoleSettings, request: ChatRequest, count: int, abandoned: Event) -> Completion:
        tokens = models.prompt_tokens(self.tokenizer, request.messages)
        context = models.context_length(self.model.config.get_text_config())
        if len(tokens) >= context:
            raise TooLong(f"the request has {len(tokens):,} tokens, and its context holds {context:,}")
        prompt = torch.tensor([tokens], device=self.model.device)
        # The prompt is read once, and its keys and values serve every sample.
        cache = self.model(prompt[:, :-1], use_cache=True, logits_to_keep=1).cache
        cache.batch_repeat_interleave(count)
        prompts = prompt.expand(count, -1)
        with torch.random.fork_rng():
            torch.manual_seed(int(digest(request.messages, request.samples[-count])[:8], 16))
            written = self.model.generate(
                prompts,
                attention_mask=torch.ones_like(prompts),
                cache=cache,
                max_new_tokens=min(settings.max_tokens, context - len(tokens)),
                logits_processor=[GrammarMask(self._vocabulary, request.form, count)],
                stopping_criteria=[lambda *_, **__: abandoned.is_set()],
                **_sampling(settings),
            )[:, len(tokens) :]
        replies = [
            Reply(self.tokenizer.decode(row, skip_special_tokens=True), "stop" if self._end in row else "length")
            for row in written.tolist()
        ]
        return Completion(replies, len(tokens), int((written != self._end).sum()), usd=0)


def _sampling(settings: RoleSettings) -> dict[str, Any]:
    if settings.temperature == 0:
        return {"do_sample": False}
    return {"do_sample": True, "temperature": settings.temperature or 1.0, "top_p": settings.top_p or 1.0, "top_k": 0}
