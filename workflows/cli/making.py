"""The commands that make a judge."""

from pathlib import Path
from typing import Annotated, Any

import typer

import decert
from decert.errors import InputError
from decert.optimize.defaults import BUDGET
from decert.workflows.cli.options import (
    AsJson,
    Base,
    Budget,
    Data,
    DryRun,
    Exhaustive,
    Gpus,
    Grammar,
    Limit,
    MaxCost,
    MaxTokens,
    Measures,
    RunOut,
    SampleMore,
    SkipCheck,
    Split,
    Yes,
)
from decert.workflows.cli.output import finish, finish_estimate, terminal
from decert.workflows.cli.settings import DataSettings, Settings
from decert.workflows.wording.of_runs import describe_judge, describe_run


def run(
    settings: DataSettings,
    data: Data,
    out: RunOut = None,
    labels: Annotated[str | None, typer.Option(metavar="DATA", help="First optimise the auditors on these.")] = None,
    budget: Budget = BUDGET,
    test: Annotated[str | None, typer.Option(metavar="DATA", help="Test on this, and on no held-out split.")] = None,
    holdout: Annotated[
        float | None, typer.Option(metavar="N", help="Pairs to test on, or a share. Default: 0.1.")
    ] = None,
    outcome_only: Annotated[bool, typer.Option("--outcome-only", help="Also train a judge with no audit.")] = False,
    base: Base = None,
    serve: Annotated[bool, typer.Option("--serve", help="Start and stop local vLLM between the stages.")] = False,
    gpus: Gpus = None,
    limit: Limit = None,
    split: Split = None,
    exhaustive: Exhaustive = False,
    sample_more: SampleMore = False,
    measures: Measures = None,
    max_tokens: MaxTokens = None,
    grammar: Grammar = False,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    yes: Yes = False,
    skip_check: SkipCheck = False,
    keep_going: Annotated[bool, typer.Option("--keep-going", help="Train on an incomplete build.")] = False,
    as_json: AsJson = False,
) -> None:
    """Hold out, optimise, check, build, train and evaluate. A rerun resumes."""
    from decert.folders.pipeline import PipelineFolder
    from decert.workflows.wording.of_evaluation import describe_evaluation

    config = settings.config()
    scope: dict[str, Any] = {"exhaustive": exhaustive, "sample_more": sample_more, "limit": limit, "split": split}
    scope |= {"test": test, "holdout": holdout}
    if dry_run:
        terminal.say("This is the build. The check, an optimisation and --measure come on top.")
        finish_estimate(decert.estimate_run(data, out, config, **scope), as_json)
    if out is None:
        raise InputError("Name the run folder, with -o RUN.")
    scope |= {"labels": labels, "budget": budget, "skip_check": skip_check, "keep_going": keep_going}
    scope |= {"outcome_only": outcome_only, "base": base, "serve": serve, "gpus": gpus}
    scope |= {"measures": measures or (), "max_tokens": max_tokens, "grammar": grammar}
    summary = decert.run(data, out, config, max_cost=max_cost, yes=yes, **scope)
    terminal.say(describe_evaluation(summary.evaluation, PipelineFolder(out).evaluation.path))
    finish(summary, as_json, summary.evaluation.complete)


def build(
    settings: DataSettings,
    data: Data,
    out: RunOut = None,
    exhaustive: Exhaustive = False,
    sample_more: SampleMore = False,
    limit: Limit = None,
    split: Split = None,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    yes: Yes = False,
    skip_check: SkipCheck = False,
    as_json: AsJson = False,
) -> None:
    """Sample, audit and select training data. A rerun resumes."""
    config = settings.config()
    scope: dict[str, Any] = {"exhaustive": exhaustive, "sample_more": sample_more, "limit": limit, "split": split}
    if dry_run:
        finish_estimate(decert.estimate(data, out, config, **scope), as_json)
    if out is None:
        raise InputError("Name the run folder, with -o RUN.")
    summary = decert.build(data, out, config, max_cost=max_cost, yes=yes, skip_check=skip_check, **scope)
    terminal.say(describe_run(summary, out))
    finish(summary, as_json, summary.complete)


def train(
    settings: Settings,
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder from `decert build`.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="JUDGE", help="The judge folder.")],
    base: Base = None,
    gpus: Gpus = None,
    as_json: AsJson = False,
) -> None:
    """Train a LoRA judge: SFT, then DPO. A rerun resumes."""
    from decert.folders.run import RunFolder
    from decert.training.ranks import rank

    config = settings.config(fallback=RunFolder(run).read_summary().training_settings)
    summary = decert.train(run, out, config, base=base, gpus=gpus)
    if rank() == 0:  # under a launcher, every process gets here
        terminal.say(describe_judge(summary, out))
        finish(summary, as_json)
