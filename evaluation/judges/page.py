"""The report of an evaluation."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from decert.building.skew import Leanings
from decert.data.files import json_lines
from decert.data.pool import Judgment, Pool
from decert.evaluation.judges.cases import Case, Docket
from decert.evaluation.judges.outcome import Outcome, Showing
from decert.evaluation.judges.report import HEADLINE, EvalReport
from decert.figure import Figure
from decert.folders.rows import AuditRow
from decert.report import panels
from decert.report.gallery import Gallery
from decert.report.page import page
from decert.report.panels import Cell, Meter, Panel
from decert.report.views import JudgmentView, PoolView, scored_view


def evaluation_page(report: EvalReport, docket: Docket, showings: Sequence[Showing]) -> str:
    gallery = Gallery[int]()
    for index, case in enumerate(docket.cases):
        gallery.offer(case.id, case.domain, _kinds(case, [each.outcomes[index] for each in showings]), index)
    shown = sorted(exhibit.item for exhibit in gallery.exhibits())
    materials = docket.materials({docket.cases[index].row for index in shown})
    pools = {index: material.pool for index, material in zip(shown, materials, strict=True)}
    rulings = [_rulings(each, pools) for each in showings]

    def view(index: int) -> PoolView:
        views = (
            _views(each, index, said.get(index, {}), pools[index]) for each, said in zip(showings, rulings, strict=True)
        )
        return PoolView(pools[index], list(chain.from_iterable(views)))

    failures = [failure for judge in report.judges for failure in (*judge.failures, *judge.unmeasured)]
    top = [*_figure_panels(report), *_score_panels(docket.cases, showings), _skew_panel(docket.cases, showings)]
    top += [panels.counts_panel("Where the pairs went", {"evaluated": report.pairs, **report.left_out})]
    top += [panels.cost_panel(report.usage, "Cost of this run")]
    return page("Evaluation", report.data, panels.warnings({}, failures, None), top, gallery, view)


def _figure_panels(report: EvalReport) -> Iterator[Panel]:
    judges, note = report.judges, "A line is a 95% interval, bootstrapped by prompt."
    measures = dict.fromkeys(name for judge in judges for name in judge.figures)
    rows = [[report.label(name), *(_meter(judge.figures.get(name)) for judge in judges)] for name in measures]
    yield Panel(
        f"{report.pairs:,} pairs, in both orders", rows, ["", *(judge.name for judge in judges)], note, is_wide=True
    )
    gains = [
        [
            f"{each.judge} against {each.baseline}",
            report.label(name),
            f"{100 * gain.value:+.1f}",
            f"{max(gain.p_value, 0.001):.3f}",
            "beyond noise" if gain.is_beyond_noise else "within noise",
        ]
        for each in report.comparisons
        for name, gain in each.gains.items()
        if name in HEADLINE
    ]
    yield Panel("Paired tests", gains, ["", "measure", "gain in points", "p", ""], is_wide=True)
    names = [name for name in (*HEADLINE, "quality") if any(name in each for each in judges[0].by_domain.values())]
    by_domain = [
        [domain, judge.name, *(_meter(judge.by_domain[domain].get(name)) for name in names)]
        for domain in judges[0].by_domain
        for judge in judges
    ]
    yield Panel("By domain", by_domain, ["", "judge", *map(report.label, names)], is_wide=True)


def _skew_panel(cases: Sequence[Case], showings: Sequence[Showing]) -> Panel:
    rows: list[list[Cell]] = []
    for showing in showings:
        leanings = Leanings()
        for case, outcome in zip(cases, showing.outcomes, strict=True):
            leanings.add_verdict(case.lead, outcome.verdict)
            leanings.add_verdict(case.lead, outcome.swapped_verdict, swapped=True)
        shares = (skew := leanings.skew()).for_first, skew.for_longer_response
        rows.append([showing.name, *("" if share is None else Meter(share, f"{share:.0%}") for share in shares)])
    return Panel(
        "Skew of the verdicts", rows, ["", "for the response shown first", "for the longer response"], is_wide=True
    )


def _kinds(case: Case, outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        verdicts = set(outcome[:2])
        if None in verdicts:
            yield "failed call" if outcome.failure else "no verdict"
        elif verdicts != {case.winner}:
            yield "order flip" if len(verdicts) > 1 else "wrong in both orders"
        if outcome.verdict == case.winner and outcome.rates.get("soundness", (1, 1))[0] == 0:
            yield "right verdict, unsound reasons"
    if len({outcome[:2] for outcome in outcomes}) > 1:
        yield "judges differ"
    elif set(outcomes[0][:2]) == {case.winner}:
        yield "right in both orders"


def _rulings(showing: Showing, wanted: Container[int]) -> dict[int, Any]:
    """Outside verdicts have none."""
    rulings = json_lines(Path(showing.verdicts)) if "valid_certificates" in showing.outcomes[0].rates else ()
    return {index: ruling for index, (_, ruling) in enumerate(rulings) if index in wanted}


def _views(showing: Showing, index: int, ruling: Mapping[str, Any], pool: Pool) -> Iterator[JudgmentView]:
    outcome, audit = showing.outcomes[index], ruling.get("audit")
    texts = {each["swapped"]: each["text"] for each in ruling.get("opinions", ())}
    for swapped, verdict in zip((False, True), outcome[:2], strict=True):
        view = JudgmentView(showing.name, remark=outcome.failure, text=texts.get(swapped))
        if audit and audit["swapped"] == swapped:
            view = scored_view(AuditRow(**audit), Judgment(text=texts[swapped]), pool)
        yield replace(view, name=showing.name, verdict=verdict, swapped=swapped, part="Judge")


def _score_panels(cases: Sequence[Case], showings: Sequence[Showing]) -> list[Panel]:
    distributions = panels.Distributions()
    for showing in showings:
        for case, outcome in zip(cases, showing.outcomes, strict=True):
            distributions.add_scores(
                showing.name, case.domain, {name: rate for name, (rate, _) in outcome.rates.items()}
            )
    return distributions.panels()


def _meter(figure: Figure | None) -> Cell:
    return Meter.of(figure) if figure else ""
