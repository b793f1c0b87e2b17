"""The judgments that LLMBar's and JudgeBench's own scripts record beside each pair."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic import Field

from decert.certificate.form import Winner
from decert.records import Foreign

_LLMBAR_WINNERS: dict[str, Winner] = {"1": "A", "2": "B"}
_JUDGEBENCH_WINNERS: dict[bool, dict[str, Winner]] = {
    False: {"A>B": "A", "B>A": "B", "A=B": "tie"},
    True: {"A>B": "B", "B>A": "A", "A=B": "tie"},
}


class Recorded(NamedTuple):
    """`verdict` names the row's own response, also where the judge saw the two `swapped`."""

    swapped: bool
    verdict: Winner | None


class _LlmBarOrder(Foreign):
    winner: str | int | None = None


class _LlmBarResult(Foreign):
    original: _LlmBarOrder = Field(alias="swap = False")
    swapped: _LlmBarOrder = Field(alias="swap = True")


class _JudgeBenchJudgment(Foreign):
    decision: str | None = None


class _JudgeBenchRow(Foreign):
    judgments: list[_JudgeBenchJudgment | None] = Field(max_length=2)


def recorded_judgments(row: object) -> list[Recorded] | None:
    """None for a row of neither kind."""
    if not isinstance(row, Mapping):
        return None
    if "output_1" in row and isinstance(results := row.get("results"), list) and results:
        result = _LlmBarResult.model_validate(results[-1])  # the earlier ones are steps toward it
        orders = ((False, result.original), (True, result.swapped))
        return [Recorded(swapped, _LLMBAR_WINNERS.get(str(order.winner))) for swapped, order in orders]
    if "pair_id" in row and "judgments" in row:
        judgments = zip((False, True), _JudgeBenchRow.model_validate(row).judgments, strict=False)
        return [
            Recorded(swapped, _JUDGEBENCH_WINNERS[swapped].get(str(each.decision).replace(">>", ">")))
            for swapped, each in judgments
            if each
        ]
    return None
