"""The report of a build."""

from textwrap import shorten

from decert.building.conclusion import Conclusion, reached
from decert.building.work import Work
from decert.folders.summary import RunSummary
from decert.report import panels
from decert.report.gallery import Gallery
from decert.report.kinds import kinds_of
from decert.report.page import page
from decert.report.views import JudgmentView, PoolView, scored_view
from decert.selection import Preference

_QUOTE_WIDTH = 200
_NO_PAIR = {
    "no_pair": "No pair: every verdict is right, and the gap in quality makes none.",
    "all_wrong": "No pair: every verdict is wrong.",
    "no_issues": "No pair: nothing that matters separates the responses.",
    "no_valid_judgment": "No pair: no judgment is a valid certificate.",
    "incomplete": "No pair yet: a call that could change the selection is missing.",
}


class BuildReport:
    def __init__(self) -> None:
        self._gallery, self._distributions = Gallery[tuple[Work, Conclusion]](), panels.Distributions()

    def add(self, work: Work, conclusion: Conclusion) -> None:
        self._distributions.add(conclusion.scores, work.domain)
        kinds = (kind for row in conclusion.scores for kind in kinds_of(row, work.is_right(row.judgment)))
        self._gallery.offer(work.pool.id, work.domain, [panels.words(conclusion.fate), *kinds], (work, conclusion))

    def html(self, summary: RunSummary) -> str:
        counts = summary.counts
        bounded = (
            "Only what could change a selection was scored. --exhaustive scores all."
            if counts.judgments.get("skipped")
            else None
        )
        top = [
            panels.counts_panel(f"Where the {counts.source_rows:,} rows went", counts.rows),
            *([panels.skew_panel(f"Skew of the {counts.dpo_pairs:,} DPO pairs", summary.skew)] if summary.skew else []),
            panels.counts_panel("Judgments", counts.judgments),
            panels.cost_panel(summary.usage_to_date),
            *self._distributions.panels(bounded),
        ]
        warnings = panels.warnings(summary.auditors, counts.failures, summary.stopped)
        return page("Build", summary.source, warnings, top, self._gallery, lambda item: _view(*item))


def _view(work: Work, conclusion: Conclusion) -> PoolView:
    views, (target, pair) = [], conclusion.selection
    for row, judgment in zip(conclusion.scores, work.judgments, strict=True):
        views.append(view := scored_view(row, judgment, work.pool))
        if work.pool.issues and judgment.matches is not None and row.intervals:
            view.issues = reached(work.pool.issues, judgment.matches, [claim.validity or 0 for claim in view.claims])
    if target:
        views[target.judgment].part = "SFT target"
    if pair:
        views[pair.chosen.judgment].part, views[pair.rejected.judgment].part = "Chosen", "Rejected"
    why = _why(pair, views[pair.chosen.judgment], views[pair.rejected.judgment]) if pair else _NO_PAIR[conclusion.fate]
    return PoolView(work.pool, views, why, () if any(view.issues for view in views) else work.pool.issues or ())


def _why(pair: Preference, chosen: JudgmentView, rejected: JudgmentView) -> str:
    if pair.kind == "outcome":
        return f"The chosen judgment rightly picks {chosen.verdict}, and the rejected one picks {rejected.verdict}."
    gaps = {name: chosen.scores.get(name, 1) - score for name, score in rejected.scores.items() if name != "quality"}
    weakest = min(rejected.claims, key=lambda claim: 1 if claim.support is None else claim.support)
    missed = max(rejected.issues, key=lambda issue: issue.importance * (1 - issue.covered), default=None)
    widest = "soundness" if rejected.scores.get("soundness") == 0 else max(gaps, key=gaps.__getitem__, default=None)
    if widest == "soundness":
        fault = f"rests on a claim that does not hold: “{shorten(weakest.text, _QUOTE_WIDTH)}”"
    elif widest == "coverage" and missed:
        fault = f"falls short on an issue: “{shorten(missed.issue, _QUOTE_WIDTH)}”"
    else:
        fault = "has too few verified results for that verdict."
    qualities = f"{pair.rejected.quality:.2f} against {pair.chosen.quality:.2f}"
    return f"Both rightly pick {chosen.verdict}, but the rejected one (quality {qualities}) {fault}"
