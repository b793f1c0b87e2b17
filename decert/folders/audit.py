"""The run folder of an audit."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Literal

from decert.figure import Figure
from decert.folders.run import PoolFolder
from decert.folders.standings import Standing
from decert.folders.summary import Failure, Skew, Usage, Written
from decert.records import Record
from decert.stored import read_record


class FlagRate(Record):
    """Of the judgments under a flag that have a gold label, how many are `wrong`."""

    judgments: int
    wrong: int
    error_rate: Figure


class AuditSummary(Written):
    """`flags` counts judgments, each under all that it has. `error_rates` also has `flagged` and `unflagged`. Those
    that are `not_audited` lack a call, and have no flag so far."""

    kind: Literal["audit"] = "audit"
    complete: bool
    stopped: str | None
    source: str
    rows: Mapping[str, int]
    judgments: Mapping[str, int]
    forms: Mapping[str, int]
    flagged: int
    not_audited: int = 0
    flags: Mapping[str, int]
    error_rates: dict[str, FlagRate]
    skew: Skew
    failures: list[Failure]
    usage: dict[str, Usage]
    usage_to_date: dict[str, Usage]
    auditors: dict[str, Standing | None]
    config: dict[str, Any]
    review_sha256: str

    @property
    def unflagged(self) -> int:
        return sum(self.judgments.values()) - self.flagged - self.not_audited

    @property
    def editable(self) -> dict[str, str]:
        return {**super().editable, "review.csv": self.review_sha256}


class AuditFolder(PoolFolder):
    kind = "audit"

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        self.review = self.path / "review.csv"
        self.files = (self.pools, self.scores, self.review, self.report)

    def read_summary(self) -> AuditSummary:
        self.require_own_kind()
        return read_record(self.summary, AuditSummary)
