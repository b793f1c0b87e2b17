"""The settings that say how to read a user's own columns and labels."""

from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from decert.certificate.labels import WinnerLabel
from decert.data.pool import Name
from decert.records import Record

Column = Literal[
    "id", "domain", "group", "prompt", "response_a", "response_b", "reference", "winner", "chosen", "rejected",
    "issues", "judgments", "rationale", "verdict", "swapped_rationale", "swapped_verdict", "model",
]  # fmt: skip


def label_key(label: Any) -> str:
    """1, 1.0 and "1" are one label, whatever the file's kind."""
    text = str(label).strip().casefold()
    return text.removesuffix(".0") if text[:-2].lstrip("-").isdigit() else text


def _listed(columns: Any) -> Any:
    return [] if columns in (None, "") else columns if isinstance(columns, list | tuple) else [columns]


class Reading(Record):
    """`columns` has the user's columns for each of ours. `names` are what a rationale calls the responses, in the order
    shown. `pairs` and `first_line` are for the authors' rollouts."""

    columns: dict[Column, Annotated[list[Name], BeforeValidator(_listed)]] = Field(default_factory=dict)
    labels: dict[Annotated[str, BeforeValidator(label_key)], WinnerLabel] = Field(default_factory=dict)
    names: tuple[Name, Name] | None = None
    skip_bad_rows: bool = False
    pairs: str | None = None
    first_line: Literal[0, 1] | None = None

    @cached_property
    def unmapped(self) -> "Reading":
        """For rows whose form is known."""
        return Reading(names=self.names, skip_bad_rows=self.skip_bad_rows)
