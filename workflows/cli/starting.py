"""The commands with which to start."""

from pathlib import Path
from typing import Annotated

import typer

import decert
from decert.workflows.cli.options import AsJson, Data, Limit, Split
from decert.workflows.cli.output import finish, finish_writing, print_json
from decert.workflows.cli.settings import DataSettings, Preset


def inspect(
    settings: DataSettings,
    data: Data,
    limit: Limit = None,
    split: Split = None,
    _: Annotated[bool, typer.Option("--json", help="The rows are JSON either way.")] = False,
) -> None:
    """Print the rows that a build would take, as JSON Lines."""
    for pool in decert.inspect(data, settings.config(), limit=limit, split=split):
        print_json(pool.to_json())


def init(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="Where to write it.")] = Path("decert.yaml"),
    preset: Preset = None,
    as_json: AsJson = False,
) -> None:
    """Write a commented config."""
    finish_writing("the config", decert.init(out, preset=preset), as_json)


def demo(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="Where it goes.")] = Path("decert-demo"),
    live: Annotated[bool, typer.Option("--live", help="Also sample, audit, train and evaluate.")] = False,
    as_json: AsJson = False,
) -> None:
    """Build the bundled sample, with no key."""
    summary = decert.demo(out, live=live)
    finish(summary, as_json, summary.run.complete)
