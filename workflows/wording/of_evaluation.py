"""An evaluation in words, for the terminal."""

from collections.abc import Iterator
from pathlib import Path

from decert.evaluation.judges.report import HEADLINE, Comparison, EvalReport, JudgeReport
from decert.figure import Figure
from decert.workflows.wording.parts import by_role, columns, counted, listed, some_of, table

# Gains are put in words for these. eval.json has one for every measure.
_COMPARED = (*HEADLINE[::2], "official", "quality", "checklist_average_precision", "evidence_adaptation")


def describe_evaluation(report: EvalReport, folder: Path) -> str:
    left_out = f" Left out: {listed(report.left_out)}." if report.left_out else ""
    pairs, prompts = counted(report.pairs, "pair"), counted(report.prompts, "prompt")
    names = [judge.name for judge in report.judges]
    measures = dict.fromkeys(name for judge in report.judges for name in judge.figures)
    rows = [[report.label(name), *(_percent(judge.figures.get(name)) for judge in report.judges)] for name in measures]
    parts = [
        f"{pairs} of {report.data}, on {prompts}, in both orders.{left_out}",
        columns([["% (95% interval)", *names], *rows]),
        _by_domain(report),
        "\n".join(line for comparison in report.comparisons for line in _compared(comparison, report)),
        "\n".join([*_about_the_official(report), *(line for judge in report.judges for line in _notes(judge))]),
        table(
            [
                *by_role(report.usage),
                ("Results", f"{folder / 'report.html'}, eval.json" + (", eval.png" if len(names) > 1 else "")),
            ]
        ),
    ]
    return "\n\n".join(filter(None, parts))


def _percent(figure: Figure | None, sign: str = "") -> str:
    if figure is None:
        return ""
    value, low, high = (f"{100 * (each or 0):{sign}.1f}" for each in (figure.value, figure.low, figure.high))
    return value if figure.low is None else f"{value} ({low} to {high})"


def _by_domain(report: EvalReport) -> str:
    if len(domains := report.judges[0].by_domain) < 2:
        return ""
    shown = [name for name in HEADLINE if any(name in figures for figures in domains.values())]
    rows = [
        [domain, judge.name, *(_percent(judge.by_domain[domain].get(name)) for name in shown)]
        for domain in domains
        for judge in report.judges
    ]
    rows.insert(0, ["Domain", "judge", *map(report.label, shown)])
    return columns(rows if len(report.judges) > 1 else [[row[0], *row[2:]] for row in rows])


def _compared(comparison: Comparison, report: EvalReport) -> Iterator[str]:
    yield f"{comparison.judge} against {comparison.baseline}:"
    rows = []
    for name in (name for name in _COMPARED if name in comparison.gains):
        gain = comparison.gains[name]
        finding = f"{'better' if gain.value > 0 else 'worse'}, beyond noise" if gain.is_beyond_noise else "within noise"
        rows.append([f"  {report.label(name)}", _percent(gain, "+"), f"p = {max(gain.p_value, 0.001):.3f}", finding])
    yield columns(rows)


def _about_the_official(report: EvalReport) -> Iterator[str]:
    if report.official_metric and "official" not in report.judges[0].figures:
        yield f"There is no overall {report.official_metric}: it needs chat, code, math and safety, at every level."
    elif report.official_metric and report.left_out:
        yield f"Pairs were left out, so this {report.official_metric} cannot be set beside published ones."


def _notes(judge: JudgeReport) -> Iterator[str]:
    if judge.no_verdict:
        cut_off = f" {judge.cut_off:,} were cut off: raise --max-tokens." if judge.cut_off else ""
        yield f"{judge.name}: {judge.no_verdict:,} replies have no A or B verdict, and count as wrong.{cut_off}"
    if judge.failures:
        yield f"{judge.name}: verdicts are missing for {counted(len(judge.failures), 'pair')}, and count as wrong."
        yield from some_of(judge.failures)
    if judge.unmeasured:
        yield f"{judge.name}: calls failed for the reasons of {len(judge.unmeasured):,} pairs, which are left out."
        yield from some_of(judge.unmeasured)
    if judge.overlap:
        yield f"{judge.name}: it was trained or tuned on the prompts of {judge.overlap:,} pairs."
    if judge.overlap is None and "valid_certificates" in judge.figures:
        yield f"{judge.name}: its folder does not say what it was trained on, so no overlap could be found."
    if judge.unknown_ids:
        yield f"{judge.name}: {judge.unknown_ids:,} of its ids are not in the data."
