"""Writes the replies to several prompts as one batch."""

from collections.abc import Sequence
from threading import Event
from typing import Any, NamedTuple

import llguidance.hf
import torch
from transformers import GenerationConfig, LogitsProcessor, TemperatureLogitsWarper, TopPLogitsWarper

from decert.calls import Completion, Reply, ReplyForm
from decert.programs.local import models
from decert.programs.local.grammar import GrammarMask


class Manner(NamedTuple):
    """What the prompts of a batch share."""

    temperature: float
    top_p: float
    max_tokens: int


class Prompt(NamedTuple):
    """`seeds` has one for each reply. With no `form`, they are free."""

    tokens: list[int]
    seeds: list[int]
    form: ReplyForm | None


class Decoder:
    def __init__(self, name: str) -> None:
        self.tokenizer = models.load_chat_tokenizer(name)
        self.model = models.load_chat_model(name).to(models.device())
        sizes = self.model.config.get_text_config()
        self.context = models.context_length(sizes)
        # Some chat templates end a turn with another token than the tokenizer's end of text.
        self._end = models.end_of_turn(self.tokenizer)[-1]
        self._ends = {self._end, self.tokenizer.eos_token_id}
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer, n_vocab=sizes.vocab_size, eos_token=self._end)
        # The model's own sampling defaults would fill in whatever a request leaves unsaid.
        self.model.generation_config = GenerationConfig(eos_token_id=sorted(self._ends), pad_token_id=self._end)

    @torch.inference_mode()
    def write(self, prompts: Sequence[Prompt], manner: Manner, abandoned: Event) -> list[Completion]:
        width, device = max(len(each.tokens) for each in prompts), self.model.device
        tokens = torch.tensor([[self._end] * (width - len(each.tokens)) + each.tokens for each in prompts]).to(device)
        mask = torch.tensor([[0] * (width - len(each.tokens)) + [1] * len(each.tokens) for each in prompts]).to(device)
        # Each prompt is read once, and its keys and values serve all its samples.
        seen = {"attention_mask": mask[:, :-1], "position_ids": (mask.cumsum(-1) - 1).clamp(min=0)[:, :-1]}
        cache = self.model(tokens[:, :-1], **seen, use_cache=True, logits_to_keep=1).cache
        rows = [index for index, each in enumerate(prompts) for _ in each.seeds]
        cache.batch_select_indices(torch.tensor(rows, device=device))
        steps: list[Any] = [GrammarMask(self.vocabulary, [prompts[row].form for row in rows])]
        if manner.temperature:
            noise = _SeededNoise([seed for each in prompts for seed in each.seeds], device)
            steps += [TemperatureLogitsWarper(float(manner.temperature)), TopPLogitsWarper(manner.top_p), noise]
        written = self.model.generate(
            tokens[rows],
            attention_mask=mask[rows],
            cache=cache,
            max_new_tokens=manner.max_tokens,
            logits_processor=steps,
            stopping_criteria=[lambda *_, **__: abandoned.is_set()],
            do_sample=False,
        )[:, width:]
        parts = written.split([len(each.seeds) for each in prompts])
        return [self._completion(each, part) for each, part in zip(prompts, parts, strict=True)]

    def _completion(self, prompt: Prompt, written: Any) -> Completion:
        replies = [
            Reply(self.tokenizer.decode(row, skip_special_tokens=True), "stop" if self._ends & set(row) else "length")
            for row in written.tolist()
        ]
        return Completion(replies, len(prompt.tokens), int((written != self._end).sum()), usd=0)


class _SeededNoise(LogitsProcessor):
    """The likeliest token under Gumbel noise is a sample. With a seed for each reply, none depends on its batch."""

    def __init__(self, seeds: Sequence[int], device: torch.device) -> None:
        self._sources = [torch.Generator(device).manual_seed(seed) for seed in seeds]

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        draws = torch.stack([torch.empty_like(scores[0]).exponential_(generator=source) for source in self._sources])
        return scores - draws.clamp(min=torch.finfo(draws.dtype).tiny).log()
