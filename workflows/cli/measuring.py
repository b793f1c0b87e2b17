"""The commands that measure judges and auditors."""

from pathlib import Path
from typing import Annotated, Any

import typer

import decert
from decert.errors import InputError
from decert.optimize.defaults import BUDGET, METHOD, ROWS
from decert.workflows.cli.options import (
    LABELLED_HELP,
    ApiBase,
    AsJson,
    Budget,
    Data,
    DryRun,
    Grammar,
    Limit,
    MaxCost,
    MaxTokens,
    Measures,
    RunOut,
    Split,
    Yes,
)
from decert.workflows.cli.output import finish, finish_estimate, terminal
from decert.workflows.cli.settings import DataSettings, as_overrides
from decert.workflows.wording.of_runs import describe_audit


def audit(
    settings: DataSettings,
    data: Data,
    out: RunOut = None,
    names: Annotated[
        tuple[str, str] | None, typer.Option(metavar="FIRST SECOND", help="What the judge calls the responses.")
    ] = None,
    pairs: Annotated[
        str | None, typer.Option(metavar="DATA", help="For the authors' rollouts. Default: helpsteer3.")
    ] = None,
    limit: Limit = None,
    split: Split = None,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Find the verdicts of any judge that its reasons do not justify. A rerun resumes."""
    config = settings.config(*as_overrides(names=names, pairs=pairs))
    if dry_run:
        finish_estimate(decert.estimate_audit(data, out, config, limit=limit, split=split), as_json)
    if out is None:
        raise InputError("Name the run folder, with -o RUN.")
    summary = decert.audit(data, out, config, limit=limit, split=split, max_cost=max_cost, yes=yes)
    terminal.say(describe_audit(summary, out))
    finish(summary, as_json, summary.complete)


def evaluate(
    settings: DataSettings,
    data: Data,
    judges: Annotated[
        list[str] | None,
        typer.Option("--judge", metavar="JUDGE", help="A judge folder or a model. Repeat it to compare."),
    ] = None,
    predictions: Annotated[list[str] | None, typer.Option(metavar="FILE", help="Verdicts made elsewhere.")] = None,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where results and replies go.")] = Path(
        "decert-eval"
    ),
    measures: Measures = None,
    limit: Limit = None,
    split: Split = None,
    keep_overlap: Annotated[
        bool, typer.Option("--keep-overlap", help="Also take prompts that were trained on.")
    ] = False,
    api_base: ApiBase = None,
    max_tokens: MaxTokens = None,
    grammar: Grammar = False,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Measure judges on a benchmark or on labelled pairs. A rerun resumes."""
    from decert.workflows.wording.of_evaluation import describe_evaluation

    common = data, judges or (), out, settings.config()
    scope: dict[str, Any] = {"measures": measures or (), "limit": limit, "split": split, "keep_overlap": keep_overlap}
    scope |= {"api_base": api_base, "max_tokens": max_tokens, "grammar": grammar}
    if dry_run:
        if predictions and not judges:
            raise InputError("Predictions cost nothing to score, so leave out --dry-run.")
        finish_estimate(decert.estimate_evaluation(*common, **scope), as_json)
    report = decert.evaluate(*common, predictions=predictions or (), max_cost=max_cost, yes=yes, **scope)
    terminal.say(describe_evaluation(report, out))
    finish(report, as_json, report.complete)


def check(
    settings: DataSettings,
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help=f"{LABELLED_HELP} Default: the sample.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Default: decert-check, or labels.csv.")] = None,
    role: Annotated[list[str] | None, typer.Option("--role", metavar="ROLE", help="Check only this role.")] = None,
    compare: Annotated[
        list[str] | None, typer.Option(metavar="SETUP", help="Also measure with 'KEY=VALUE ...' set.")
    ] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Rows. Default: 20 of the sample, or 200.")] = None,
    part: Annotated[str | None, typer.Option(metavar="NAME", help="Only train, validation or test.")] = None,
    brief: Annotated[bool, typer.Option("--brief", help="No pooled setup, and no perturbations.")] = False,
    export: Annotated[int | None, typer.Option(metavar="N", help="Write N rows of the run in --data as a CSV.")] = None,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Are the models reachable, and good enough for their roles?"""
    config = settings.config()
    if export is not None:
        if data is None:
            raise InputError("Name the run whose rows to export, with --data RUN.")
        sheet = out or Path("labels.csv")
        terminal.say(
            f"Wrote {decert.export_labels(data, export, sheet, config):,} pairs to {sheet}. Correct the labels, and "
            "put an x under `checked` on each pair that you have gone through. Then give it to check or optimize, as "
            "--data, with the run's config."
        )
        return
    from decert.workflows.wording.of_check import describe_check

    others = {setup: settings.compared(setup) for setup in compare or []}
    scope: dict[str, Any] = {"roles": role, "compare": others, "limit": limit, "part": part, "brief": brief}
    folder = out or Path("decert-check")
    report = decert.check(data, folder, config, max_cost=max_cost, **scope)
    terminal.say(describe_check(report, folder))
    finish(report, as_json, report.passed)


def optimize(
    settings: DataSettings,
    role: Annotated[str, typer.Argument(metavar="ROLE", help="analyzer, verifier, matcher or judge.")],
    data: Annotated[str, typer.Option("--data", metavar="DATA", help=LABELLED_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="PROGRAM.json", help="Where the prompt is saved.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="gepa, mipro or bootstrap.")] = METHOD,
    budget: Budget = BUDGET,
    limit: Annotated[int, typer.Option(metavar="N", help="Take a seeded subset of the rows.")] = ROWS,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Tune a role's prompt against labels. A rerun resumes."""
    from decert.workflows.wording.of_check import describe_optimization

    config = settings.config()
    report = decert.optimize_prompt(
        role, data, out, config, method=method, budget=budget, limit=limit, max_cost=max_cost
    )
    terminal.say(describe_optimization(report, out))
    finish(report, as_json)
