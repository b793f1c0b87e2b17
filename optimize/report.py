"""The result of an optimisation."""

from collections.abc import Mapping

from decert.figure import Figure
from decert.folders.summary import Usage
from decert.records import Record


class Outcome(Record):
    """`before`, `after` and `gain` are the `measure` on the test split, and the tokens are those of a call there."""

    measure: str
    before: Figure
    after: Figure
    gain: Figure
    tokens_before: int
    added_tokens: int
    changed: bool


class OptimizeReport(Outcome):
    """`program` is the new prompt's identity. `disqualified` counts candidate prompts by their fault."""

    role: str
    method: str
    model: str
    data: str
    labelled_by: str
    prompts: Mapping[str, int]
    recommended: bool
    program: str
    disqualified: Mapping[str, int]
    usage: dict[str, Usage]
