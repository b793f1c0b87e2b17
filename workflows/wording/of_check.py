"""A check and an optimisation in words, for the terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from decert.config.roles import RoleName
from decert.config.settings import AUDITORS
from decert.evaluation.auditors.report import CONFIGURED, CheckReport, RoleReport
from decert.folders.summary import Usage
from decert.optimize.report import OptimizeReport
from decert.terminal import dollars
from decert.workflows.wording.parts import by_role, columns, counted, listed, some_of, table


def describe_check(report: CheckReport, folder: Path) -> str:
    left_out = f" Left out: {listed(report.left_out)}." if report.left_out else ""
    parts = [f"{counted(report.rows, 'row')} of {report.data}, labelled by {report.labelled_by}.{left_out}"]
    parts.append("\n".join(_endpoints(report)))
    for role in AUDITORS:
        if reports := [each for each in report.roles if each.role == role]:
            parts.append(_side_by_side(role, reports))
    if report.selection:
        rows = [[setup, str(figure)] for setup, figure in report.selection.items()]
        parts.append(columns([["Setup", "selects the labels' pair"], *rows]))
    if rates := report.perturbations:
        scores = list(next(iter(rates.values())))
        rows = [
            [edit, *(f"{each[score].value:.2f}" for score in scores), str(each[scores[0]].prompts)]
            for edit, each in rates.items()
        ]
        parts.append(
            columns([["Success on edits", *scores, "n"], *rows]) + f"\nDrawn in {folder / 'perturbations.png'}"
        )
    parts += [table([*by_role(report.usage), ("Report", str(folder / "report.html"))]), "\n".join(verdicts(report))]
    return "\n\n".join(filter(None, parts))


def describe_optimization(report: OptimizeReport, out: Path) -> str:
    key = "judges.N" if report.role == "judge" else report.role
    advice = (
        f"The new prompt won. To use it, set `program: {out}` under {key} in the config."
        if report.recommended
        else f"Keep the current prompt: the new one did not win beyond noise. It is saved in {out} all the same."
        if report.changed
        else "Keep the current prompt: none that was tried beat it on the validation split."
    )
    rows = [
        ("Data", f"{report.data}, labelled by {report.labelled_by}"),
        ("Prompts", ", ".join(f"{count:,} {part}" for part, count in report.prompts.items())),
        ("Before", f"{report.measure} {report.before} on the test split"),
        ("After", f"{report.measure} {report.after}"),
        ("Gain", f"{report.gain}, paired by prompt"),
        ("Tokens", f"{report.added_tokens:+,} a call, on {report.tokens_before:,}"),
        *([("Disqualified", f"{listed(report.disqualified)}")] if report.disqualified else []),
    ]
    return f"{table([*rows, *by_role(report.usage)])}\n{advice}"


def _endpoints(report: CheckReport) -> Iterator[str]:
    for each in report.endpoints:
        fine = "answers, with thinking off" + ("" if each.role == "judge" else ", and honours the schema")
        place = f" at {each.address}" if each.address else ""
        yield f"{each.role}: {each.model}{place} " + (
            f"has a problem. {' '.join(each.problems)}" if each.problems else fine
        )


def _side_by_side(role: str, reports: Sequence[RoleReport]) -> str:
    names = list(dict.fromkeys(name for each in reports for name in each.figures))
    rows = [[name, *(str(each.figures.get(name, "")) for each in reports)] for name in names]
    rows.append(["prompts", *(f"{each.prompts:,}" for each in reports)])
    rows.append(["calls, tokens, cost", *(_cost(each.usage) for each in reports)])
    rows.append(["verdict", *(each.verdict for each in reports)])
    return columns([[role.capitalize(), *(each.setup for each in reports)], *rows])


def _cost(usage: Usage) -> str:
    return f"{usage.calls:,}, {usage.input_tokens + usage.output_tokens:,}, {dollars(usage.usd)}"


def verdicts(report: CheckReport, roles: Sequence[RoleName] = AUDITORS) -> Iterator[str]:
    measured = {each.role: each for each in report.roles if each.setup == CONFIGURED}
    for role in roles:
        if each := measured.get(role):
            yield f"{each.verdict.upper():<5} The {role} ({each.auditor}): {each.reason}."
        else:
            yield f"{'':<5} The {role} was not measured."
    if {"analyzer", "matcher"} <= {role for role, each in measured.items() if each.verdict == "fail"}:
        yield "The analyzer is scored by that matcher, so it may be better than it looks."
    if report.failures:
        yield f"Calls failed {len(report.failures):,} times, and those rows are left out. A rerun retries them."
        yield from some_of(report.failures)
    if any(each.problems for each in report.endpoints):
        yield "An endpoint has a problem: see above, or check.json."
