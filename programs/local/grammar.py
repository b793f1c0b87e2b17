"""Constrained decoding: masks every token that would break the reply's form."""

from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import LogitsProcessor

from decert.calls import ReplyForm
from decert.errors import CallFailed

_LONGEST_STRING = 200


class GrammarMask(LogitsProcessor):
    def __init__(self, vocabulary: LLTokenizer, form: ReplyForm, count: int) -> None:
        matcher = LLMatcher(vocabulary, _grammar(form), log_level=0)
        if matcher.is_error():
            raise CallFailed(f"the reply's grammar cannot be used: {matcher.get_error()}")
        self._matchers = [matcher.deep_copy() for _ in range(count)]
        self._has_begun = False

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        if self._has_begun:
            for matcher, token in zip(self._matchers, input_ids[:, -1].tolist(), strict=True):
                if not matcher.is_stopped():
                    matcher.consume_token(token)
        self._has_begun = True
        allowed = np.stack([np.frombuffer(matcher.compute_logit_bias(), np.uint8) for matcher in self._matchers])
        return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)


def _grammar(form: ReplyForm) -> str:
    if form.schema:
        return LLMatcher.grammar_from_json_schema(_bounded(form.schema), overrides={"whitespace_flexible": False})
    return LLMatcher.grammar_from_regex(form.regex or "(?s:.*)")


def _bounded(schema: Any) -> Any:
    """A small model may otherwise never close a string."""
    if schema == {"type": "string"}:
        return {**schema, "minLength": 1, "maxLength": _LONGEST_STRING}
    return {key: _bounded(value) for key, value in schema.items()} if isinstance(schema, dict) else schema
