"""The report of an audit."""

from collections.abc import Sequence

from decert.auditing.dossier import Dossier
from decert.data.pool import Pool
from decert.folders.audit import AuditSummary
from decert.folders.rows import AuditRow
from decert.report import panels
from decert.report.gallery import Gallery
from decert.report.kinds import kinds_of
from decert.report.page import page
from decert.report.views import PoolView, scored_view

_SHOWN_OPEN = 2


class AuditReport:
    def __init__(self) -> None:
        self._gallery, self._distributions = Gallery[tuple[Pool, Sequence[AuditRow]]](), panels.Distributions()

    def add(self, dossier: Dossier, rows: Sequence[AuditRow]) -> None:
        self._distributions.add(rows, dossier.domain)
        flags = [panels.words(flag) for row in rows for flag in row.flags if flag != "invalid"]
        kinds = [*flags, *(kind for row in rows for kind in kinds_of(row, row.right))]
        self._gallery.offer(dossier.pool.id, dossier.domain, kinds or ["nothing found"], (dossier.pool, rows))

    def html(self, summary: AuditSummary) -> str:
        total = sum(summary.judgments.values())
        rates: list[list[panels.Cell]] = [
            [panels.words(name), panels.Meter.of(rate.error_rate, f"{rate.wrong:,} of {rate.judgments:,}")]
            for name, rate in summary.error_rates.items()
        ]
        top = [
            panels.counts_panel(f"Flags: {summary.flagged:,} of {total:,} judgments have one", summary.flags, total),
            panels.Panel(
                "Wrong verdicts under each flag", rates, note="Against the gold labels. A line is a 95% interval."
            ),
            panels.counts_panel(f"Where the {sum(summary.rows.values()):,} rows went", summary.rows),
            panels.skew_panel(f"Skew of the {summary.skew.count:,} verdicts", summary.skew),
            panels.counts_panel("Judgments", summary.judgments),
            panels.cost_panel(summary.usage_to_date),
            *self._distributions.panels(),
        ]
        warnings = panels.warnings(summary.auditors, summary.failures, summary.stopped)
        return page("Audit", summary.source, warnings, top, self._gallery, lambda item: audit_view(*item))


def audit_view(pool: Pool, rows: Sequence[AuditRow]) -> PoolView:
    ranked = sorted(zip(rows, pool.judgments or [], strict=True), key=lambda each: not each[0].flags)
    views = [scored_view(row, judgment, pool) for row, judgment in ranked]
    for view in views[:_SHOWN_OPEN]:
        view.part = "Flagged" if view.flags else "Judgment"
    return PoolView(pool, views)
