"""What a page shows of a pool. A and B are the pool's own, except inside the claims of a swapped judgment."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from decert.certificate.form import Winner, turned
from decert.certificate.labels import ReferenceIssue
from decert.certificate.scores import SCORES, Interval
from decert.data.pool import Judgment, Pool
from decert.folders.rows import AuditRow, ReachedIssue, ScoredClaim, ScoreRow


@dataclass
class JudgmentView:
    """`notes` are on its claims, by number from 1. One with a `part` is shown open, beside the others that have one."""

    name: str
    verdict: Winner | None = None
    swapped: bool = False
    part: str | None = None
    remark: str | None = None
    flags: Sequence[str] = ()
    scores: dict[str, float] = field(default_factory=dict)
    margin: float | None = None
    intervals: dict[str, Interval] | None = None
    claims: Sequence[ScoredClaim] = ()
    notes: dict[int, str] = field(default_factory=dict)
    issues: Sequence[ReachedIssue] = ()
    text: str | None = None


@dataclass
class PoolView:
    """`issues` are shown by themselves where no judgment was held against them."""

    pool: Pool
    judgments: list[JudgmentView]
    why: str | None = None
    issues: Sequence[ReferenceIssue] = ()


def scored_view(row: ScoreRow, judgment: Judgment, pool: Pool) -> JudgmentView:
    view = JudgmentView(
        name=row.model or f"judgment {row.judgment}",
        verdict=turned(row.verdict, pool.swapped),
        swapped=judgment.swapped,
        remark=row.reason and f"{row.status.capitalize()}: {row.reason}",
        scores={name: value for name in SCORES if (value := getattr(row, name)) is not None},
        margin=None if row.decision_support is None else 2 * row.decision_support - 1,
        intervals=row.intervals,
        claims=row.claims or (),
        text=None if row.claims else judgment.text,
    )
    if isinstance(row, AuditRow):
        view.flags, view.issues, view.remark = row.flags, row.issues or (), view.remark or row.sentence
        view.text = judgment.text if row.form == "prose" else view.text
    return view
