"""The judgments that a row brings: native, in columns of their own, or as LLMBar and JudgeBench record them."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from decert.certificate.form import Winner, turned
from decert.data.pool import Judgment, Name
from decert.data.reader import Row
from decert.records import FieldError, Foreign

_LLMBAR_WINNERS: dict[str, Winner] = {"1": "A", "2": "B"}
_LLMBAR_EVALUATOR = re.compile(r"evaluators[/\\](.+)[/\\]result")
_JUDGEBENCH_WINNERS: dict[str, Winner] = {"A>B": "A", "B>A": "B", "A=B": "tie"}


class _Columns(Foreign):
    model: Name | None = None
    rationale: str | None = None
    verdict: Winner | None = None
    swapped_rationale: str | None = None
    swapped_verdict: Winner | None = None


class _LlmBarOrder(Foreign):
    """`completion` is the text, and why it ended."""

    completion: list[str | None] = Field(default_factory=list)
    winner: str | int | None = None


class _LlmBarResult(Foreign):
    original: _LlmBarOrder = Field(alias="swap = False")
    swapped: _LlmBarOrder = Field(alias="swap = True")


class _JudgeBenchReply(Foreign):
    judge_model: str | None = None
    response: str | None = None


class _JudgeBenchJudgment(Foreign):
    judgment: _JudgeBenchReply = _JudgeBenchReply()
    decision: str | None = None


class _JudgeBenchRow(Foreign):
    judgments: list[_JudgeBenchJudgment | None] = Field(max_length=2)


def is_recorded(row: Mapping[str, Any]) -> bool:
    return ("output_1" in row and bool(row.get("results"))) or ("pair_id" in row and "judgments" in row)


def judgments_in(row: Row) -> list[Judgment]:
    if row.pool.judgments is not None:
        return row.pool.judgments
    if is_recorded(row.source):
        return _judgebench(row.source) if "pair_id" in row.source else _llmbar(row)
    if unread := next((value for value in row.source.values() if isinstance(value, FieldError)), None):
        raise unread
    read = _Columns.model_validate(row.source)
    orders = (False, read.rationale, read.verdict), (True, read.swapped_rationale, read.swapped_verdict)
    return [
        Judgment(model=read.model, text=text or "", verdict=verdict, swapped=swapped)
        for swapped, text, verdict in orders
        if text or verdict or (not swapped and "rationale" in row.source)
    ]


def _llmbar(row: Row) -> list[Judgment]:
    """Its winner is in the original order, and its text in the order shown. Earlier results are steps to the last."""
    results = row.source["results"]
    result = _LlmBarResult.model_validate(results[-1] if isinstance(results, list) else results)
    model = next(iter(_LLMBAR_EVALUATOR.findall(row.place)), None)
    return [
        Judgment(
            model=model,
            text=next(iter(order.completion), None) or "",
            verdict=_LLMBAR_WINNERS.get(str(order.winner)),
            swapped=swapped,
        )
        for swapped, order in ((False, result.original), (True, result.swapped))
    ]


def _judgebench(row: Mapping[str, Any]) -> list[Judgment]:
    """Its second decision is in the order shown."""
    return [
        Judgment(
            model=each.judgment.judge_model,
            text=each.judgment.response or "",
            verdict=turned(_JUDGEBENCH_WINNERS.get(str(each.decision).replace(">>", ">")), swapped),
            swapped=swapped,
        )
        for swapped, each in zip((False, True), _JudgeBenchRow.model_validate(row).judgments, strict=False)
        if each
    ]
