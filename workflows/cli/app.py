"""The commands. Each imports its workflow late, so that --help answers at once."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import decert
from decert.errors import DecertError, InputError
from decert.terminal import Terminal
from decert.workflows.cli.options import (
    LABELLED_HELP,
    AsJson,
    ConfigFile,
    Data,
    Limit,
    MaxCost,
    Overrides,
    Preset,
    Split,
    chosen_config,
    compared_config,
)
from decert.workflows.wording import describe_estimate, describe_judge, describe_run

if TYPE_CHECKING:
    from decert.records import Record

app = typer.Typer(
    help="Audit an LLM judge's reasons, and train a judge whose reasons hold.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_terminal = Terminal()
_INTERRUPTED = 130


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except DecertError as error:
        _terminal.say(f"Error: {error}")
        raise typer.Exit(error.exit_status) from None
    except BrokenPipeError:
        raise  # typer ends quietly when a reader such as `head` has had enough
    except OSError as error:
        _terminal.say(f"Error: {error}")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        _terminal.say("Stopped. Run the same command again to resume.")
        raise typer.Exit(_INTERRUPTED) from None


def _print_json(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode())  # JSON is UTF-8, whatever the locale


def _finish(result: "Record", as_json: bool, complete: bool = True) -> None:
    if as_json:
        _print_json(result.model_dump_json(indent=2))
    raise typer.Exit(0 if complete else 1)


@app.command()
@_plain_errors()
def build(
    data: Data,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="RUN", help="The run folder.")] = None,
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
    exhaustive: Annotated[bool, typer.Option("--exhaustive", help="Score every judgment of every pool.")] = False,
    sample_more: Annotated[bool, typer.Option("--sample-more", help="Also sample for rows with judgments.")] = False,
    limit: Limit = None,
    split: Split = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and dollars.")] = False,
    max_cost: MaxCost = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before a costly build.")] = False,
    skip_check: Annotated[bool, typer.Option("--skip-check", help="Use unchecked or failing auditors.")] = False,
    as_json: AsJson = False,
) -> None:
    """Sample, audit and select training data. A rerun resumes."""
    settings = chosen_config(config, preset, overrides)
    scope: dict[str, Any] = {"exhaustive": exhaustive, "sample_more": sample_more, "limit": limit, "split": split}
    if dry_run:
        estimate = decert.estimate(data, out, settings, **scope)
        _terminal.say(describe_estimate(estimate))
        _finish(estimate, as_json)
    if out is None:
        raise InputError("Name the run folder, with -o RUN.")
    summary = decert.build(data, out, settings, max_cost=max_cost, yes=yes, skip_check=skip_check, **scope)
    _terminal.say(describe_run(summary, out))
    _finish(summary, as_json, summary.complete)


@app.command()
@_plain_errors()
def train(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder from `decert build`.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="JUDGE", help="The judge folder.")],
    base: Annotated[str | None, typer.Option(metavar="MODEL", help="A model on the Hub, or in a folder.")] = None,
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
    as_json: AsJson = False,
) -> None:
    """Train a LoRA judge: SFT, then DPO. A rerun resumes."""
    from decert.folders.run import RunFolder

    settings = chosen_config(config, preset, overrides, fallback=RunFolder(run).read_summary().training_settings)
    summary = decert.train(run, out, settings, base=base)
    _terminal.say(describe_judge(summary, out))
    _finish(summary, as_json)


@app.command()
@_plain_errors()
def check(
    data: Annotated[
        str | None, typer.Option("--data", metavar="DATA", help=f"{LABELLED_HELP} Default: the sample.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Default: decert-check, or labels.csv.")] = None,
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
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
    settings = chosen_config(config, preset, overrides)
    if export is not None:
        if data is None:
            raise InputError("Name the run whose rows to export, with --data RUN.")
        sheet = out or Path("labels.csv")
        _terminal.say(
            f"Wrote {decert.export_labels(data, export, sheet, settings):,} pairs to {sheet}. Correct the labels, and "
            "put an x under `checked` on each pair that you have gone through. Then give it to check or optimize, as "
            "--data, with the run's config."
        )
        return
    from decert.workflows.check_wording import describe_check

    others = {setup: compared_config(setup, config, preset, overrides) for setup in compare or []}
    scope: dict[str, Any] = {"roles": role, "compare": others, "limit": limit, "part": part, "brief": brief}
    folder = out or Path("decert-check")
    report = decert.check(data, folder, settings, max_cost=max_cost, **scope)
    _terminal.say(describe_check(report, folder))
    _finish(report, as_json, report.passed)


@app.command()
@_plain_errors()
def optimize(
    role: Annotated[str, typer.Argument(metavar="ROLE", help="analyzer, verifier, matcher or judge.")],
    data: Annotated[str, typer.Option("--data", metavar="DATA", help=LABELLED_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="PROGRAM.json", help="Where the prompt is saved.")],
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
    method: Annotated[str, typer.Option(metavar="NAME", help="gepa, mipro or bootstrap.")] = "gepa",
    budget: Annotated[int, typer.Option(metavar="N", help="About how many answers the search may score.")] = 600,
    limit: Annotated[int, typer.Option(metavar="N", help="Take a seeded subset of the rows.")] = 300,
    max_cost: MaxCost = None,
    as_json: AsJson = False,
) -> None:
    """Tune a role's prompt against labels. A rerun resumes."""
    from decert.workflows.check_wording import describe_optimization

    settings = chosen_config(config, preset, overrides)
    report = decert.optimize_prompt(
        role, data, out, settings, method=method, budget=budget, limit=limit, max_cost=max_cost
    )
    _terminal.say(describe_optimization(report, out))
    _finish(report, as_json)


@app.command()
@_plain_errors()
def inspect(
    data: Data,
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
    limit: Limit = None,
    split: Split = None,
) -> None:
    """Print the rows that a build would take, as JSON Lines."""
    for pool in decert.inspect(data, chosen_config(config, preset, overrides), limit=limit, split=split):
        _print_json(pool.to_json())


@app.command()
@_plain_errors()
def init(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="Where to write it.")] = Path("decert.yaml"),
    preset: Preset = None,
) -> None:
    """Write a commented config."""
    _terminal.say(f"Wrote {decert.init(out, preset=preset)}.")


@app.command()
@_plain_errors()
def demo(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where it goes.")] = Path("decert-demo"),
    live: Annotated[bool, typer.Option("--live", help="Also sample, audit and train, with small models.")] = False,
    as_json: AsJson = False,
) -> None:
    """Build the bundled sample, with no key."""
    summary = decert.demo(out, live=live)
    _finish(summary, as_json, summary.run.complete)
