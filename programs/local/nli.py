"""An NLI cross-encoder: how far a premise of any length bears out a hypothesis."""

from collections.abc import Iterator, Sequence
from threading import Event
from typing import NamedTuple

import torch
from transformers import AutoModelForSequenceClassification

from decert.errors import CallFailed, ConfigError, TooLong
from decert.programs.local import models

_WINDOW_TOKENS = 512
_LEAST_PREMISE_TOKENS = 96
_SPARE_TOKENS = 16  # for the special tokens, and for text that splits differently once it is cut
_BATCH_TOKENS = 2048


class Question(NamedTuple):
    """Each passage is a heading, which every window of it repeats, and a text."""

    passages: Sequence[tuple[str, str]]
    hypothesis: str


class Entailment:
    def __init__(self, name: str) -> None:
        self.tokenizer = models.load_tokenizer(name)
        labels = {label.lower(): index for index, label in models.load_model_config(name).id2label.items()}
        against = labels.get("contradiction", labels.get("not_entailment"))
        if "entailment" not in labels or against is None:
            raise ConfigError(f"{name} is no NLI model: its labels are {', '.join(labels)}")
        self._columns = [labels["entailment"], against]
        self.model = models.load_model(AutoModelForSequenceClassification, name).to(models.device())
        self._window = min(_WINDOW_TOKENS, self.tokenizer.model_max_length)

    @torch.inference_mode()
    def scores(self, questions: Sequence[Question], abandoned: Event | None = None) -> tuple[list[float], int]:
        """A score in [0, 1] for each question, and the number of tokens read.

        The score weighs the strongest entailment in any window against the strongest contradiction. "Neutral" takes
        no part: these models say it of many true claims.
        """
        inputs = [
            (index, self.tokenizer(window, question.hypothesis, verbose=False))
            for index, question in enumerate(questions)
            for window in self._windows(question)
        ]
        inputs.sort(key=lambda item: -len(item[1]["input_ids"]))  # a batch of like lengths needs little padding
        read = sum(len(encoded["input_ids"]) for _, encoded in inputs)
        strongest = torch.full((len(questions), 2), torch.finfo().tiny)
        while inputs:
            if abandoned and abandoned.is_set():
                raise CallFailed("it was stopped")
            size = _BATCH_TOKENS // len(inputs[0][1]["input_ids"])
            batch, inputs = inputs[:size], inputs[size:]
            padded = self.tokenizer.pad([encoded for _, encoded in batch], return_tensors="pt").to(self.model.device)
            chances = self.model(**padded).logits.float().softmax(-1)[:, self._columns].cpu()
            for (index, _), row in zip(batch, chances, strict=True):
                strongest[index] = torch.maximum(strongest[index], row)
        return (strongest[:, 0] / strongest.sum(-1)).tolist(), read

    def _windows(self, question: Question) -> Iterator[str]:
        for heading, text in question.passages:
            room = self._window - _SPARE_TOKENS - len(self._spans(heading + question.hypothesis))
            if room < _LEAST_PREMISE_TOKENS:
                raise TooLong(f"a claim leaves no room for its evidence in a window of {self._window} tokens")
            spans = self._spans(text) or [(0, 0)]
            overlap = room // 4
            for first in range(0, max(len(spans) - overlap, 1), room - overlap):
                window = spans[first : first + room]
                yield heading + text[window[0][0] : window[-1][1]]

    def _spans(self, text: str) -> list[tuple[int, int]]:
        encoded = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return list(encoded["offset_mapping"])
