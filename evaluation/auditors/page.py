"""The report of a check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from decert.building.conclusion import reached
from decert.certificate.labels import is_no, support_value
from decert.config.settings import AUDITORS
from decert.evaluation.auditors.report import CONFIGURED, CheckReport
from decert.evaluation.labelled.item import Item, Review
from decert.folders.rows import ScoredClaim
from decert.report import panels
from decert.report.gallery import Gallery
from decert.report.page import page
from decert.report.panels import Cell, Meter, Panel
from decert.report.views import JudgmentView, PoolView

# What one auditor said, by the index of the item and then of its review.
Said = Mapping[int, Mapping[int, Any]]


def check_page(report: CheckReport, items: Sequence[Item], support: Said, matches: Said) -> str:
    gallery = Gallery[PoolView]()
    for index, item in enumerate(items):
        said = support.get(index, {}), matches.get(index, {})
        views = [
            _view(number, review, item, *(each.get(number) for each in said))
            for number, review in enumerate(item.reviews)
        ]
        view = PoolView(
            item.pool,
            views,
            "Colours are the verifier's labels, and covered issues the matcher's." if views else None,
            item.issues,
        )
        kinds = [flag for each in views for flag in each.flags] or ["no claim mislabelled"]
        gallery.offer(index, item.pool.domain or "general", kinds, view)
    warnings = [f"The {each.role} ({each.model}): {problem}" for each in report.endpoints for problem in each.problems]
    warnings += [
        f"The {each.role} is rated {each.verdict}: {each.reason}."
        for each in report.roles
        if each.setup == CONFIGURED and each.verdict != "pass"
    ]
    warnings += panels.warnings({}, report.failures, None)
    rows = panels.counts_panel("Where the rows went", {"measured": report.rows, **report.left_out})
    top = [*_figure_panels(report), rows, panels.cost_panel(report.usage, "Cost of this run")]
    return page("Check", f"{report.data}, labelled by {report.labelled_by}", warnings, top, gallery, lambda view: view)


def _figure_panels(report: CheckReport) -> Iterator[Panel]:
    for role in AUDITORS:
        setups = [each for each in report.roles if each.role == role]
        names = dict.fromkeys(name for each in setups for name in each.figures)
        rows: list[list[Cell]] = [
            [
                name,
                *(
                    Meter.of(each.figures[name], f"{each.figures[name].value:.2f}") if name in each.figures else ""
                    for each in setups
                ),
            ]
            for name in names
        ]
        if setups:
            rows.append(["verdict", *(each.verdict for each in setups)])
            note = f"{setups[0].auditor}. A line is a 95% interval."
            yield Panel(role.capitalize(), rows, ["", *(each.setup for each in setups)], note, is_wide=len(setups) > 1)
    yield Panel("Selects the labels' pair", [[name, Meter.of(figure)] for name, figure in report.selection.items()])
    edits: list[list[Cell]] = [[edit, *map(Meter.of, rates.values())] for edit, rates in report.perturbations.items()]
    yield Panel("Success on edits", edits, ["", *next(iter(report.perturbations.values()), ())], is_wide=True)


def _view(number: int, review: Review, item: Item, support: Any, matches: Any) -> JudgmentView:
    said = [None] * len(review.claims) if support is None else list(map(support_value, support))
    claims = [ScoredClaim(**vars(claim), support=label) for claim, label in zip(review.claims, said, strict=True)]
    truths = enumerate(zip(support or (), review.support or (), strict=False), start=1)
    wrong = {
        place: is_no(label)
        for place, (label, truth) in truths
        if is_no(label) != is_no(truth) and support_value(truth) != 0.5
    }
    return JudgmentView(
        f"judgment {number}",
        review.certificate.verdict if review.certificate else None,
        part="Mislabelled" if wrong else None,
        flags=sorted({"false no" if is_false_no else "false yes" for is_false_no in wrong.values()}),
        claims=claims,
        notes={place: f"The labels say that this {'holds' if it else 'does not hold'}." for place, it in wrong.items()},
        issues=reached(item.issues, matches, [1] * len(claims)) if matches is not None else (),
    )
