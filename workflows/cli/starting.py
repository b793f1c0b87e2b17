"""The commands with which to start."""

from pathlib import Path
from typing import Annotated

import typer

import decert
from decert.workflows.cli.options import (
    AsJson,
    Columns,
    ConfigFile,
    Data,
    Labels,
    Limit,
    Overrides,
    Preset,
    SkipBadRows,
    Split,
    chosen_config,
    reading,
)
from decert.workflows.cli.output import finish, print_json, terminal


def inspect(
    data: Data,
    config: ConfigFile = None,
    preset: Preset = None,
    overrides: Overrides = None,
    columns: Columns = None,
    label_meanings: Labels = None,
    skip_bad_rows: SkipBadRows = False,
    limit: Limit = None,
    split: Split = None,
) -> None:
    """Print the rows that a build would take, as JSON Lines."""
    overrides = [*(overrides or []), *reading(columns, label_meanings, skip_bad_rows)]
    for pool in decert.inspect(data, chosen_config(config, preset, overrides), limit=limit, split=split):
        print_json(pool.to_json())


def init(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="Where to write it.")] = Path("decert.yaml"),
    preset: Preset = None,
) -> None:
    """Write a commented config."""
    terminal.say(f"Wrote {decert.init(out, preset=preset)}.")


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where it goes.")] = Path("decert-demo"),
    live: Annotated[bool, typer.Option("--live", help="Also sample, audit, train and evaluate.")] = False,
    as_json: AsJson = False,
) -> None:
    """Build the bundled sample, with no key."""
    summary = decert.demo(out, live=live)
    finish(summary, as_json, summary.run.complete)
