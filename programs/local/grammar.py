"""Constrained decoding: masks every token that would break the reply's form."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from llguidance import LLMatcher, LLTokenizer
from transformers import LogitsProcessor

from decert.calls import ReplyForm
from decert.errors import CallFailed

_LONGEST_STRING = 200


class GrammarMask(LogitsProcessor):
    """`forms` has one for each row of the batch, or None for a row that is free."""

    def __init__(self, vocabulary: LLTokenizer, forms: Sequence[ReplyForm | None]) -> None:
        self._matchers = {row: _matcher(vocabulary, form) for row, form in enumerate(forms) if form}
        self._has_begun = False

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        forbidden = np.zeros(scores.shape, bool)
        for row, matcher in self._matchers.items():
            if self._has_begun and not matcher.is_stopped():
                matcher.consume_token(int(input_ids[row, -1]))
            forbidden[row] = np.frombuffer(matcher.compute_logit_bias(), np.uint8) == 0
        self._has_begun = True
        return scores.masked_fill(torch.from_numpy(forbidden).to(scores.device), -torch.inf)


def _matcher(vocabulary: LLTokenizer, form: ReplyForm) -> LLMatcher:
    matcher = LLMatcher(vocabulary, _grammar(form), log_level=0)
    if matcher.is_error():
        raise CallFailed(f"the reply's grammar cannot be used: {matcher.get_error()}")
    return matcher


def _grammar(form: ReplyForm) -> str:
    if form.schema:
        return LLMatcher.grammar_from_json_schema(_bounded(form.schema), overrides={"whitespace_flexible": False})
    return LLMatcher.grammar_from_regex(form.regex or "(?s:.*)")


def _bounded(schema: Any) -> Any:
    """A small model may otherwise never close a string. Only a described one may be empty."""
    if isinstance(schema, dict) and schema.get("type") == "string" and "enum" not in schema:
        return {**schema, "minLength": int("description" not in schema), "maxLength": _LONGEST_STRING}
    return {key: _bounded(value) for key, value in schema.items()} if isinstance(schema, dict) else schema
