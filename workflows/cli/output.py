"""How a command ends: its result, or one clear message."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from decert.errors import DecertError
from decert.terminal import Terminal
from decert.workflows.wording.of_runs import describe_estimate

if TYPE_CHECKING:
    from decert.building.estimate import Estimate
    from decert.records import Record

terminal = Terminal()
_INTERRUPTED = 130


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except DecertError as error:
        terminal.say(f"Error: {error}")
        raise typer.Exit(error.exit_status) from None
    except BrokenPipeError:
        raise  # typer ends quietly when a reader such as `head` has had enough
    except OSError as error:
        terminal.say(f"Error: {error}")
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        terminal.say("Stopped. Run the same command again to resume.")
        raise typer.Exit(_INTERRUPTED) from None


def print_json(line: str) -> None:
    sys.stdout.buffer.write(f"{line}\n".encode())  # JSON is UTF-8, whatever the locale


def finish(result: "Record", as_json: bool, complete: bool = True) -> NoReturn:
    if as_json:
        print_json(result.model_dump_json(indent=2))
    raise typer.Exit(0 if complete else 1)


def finish_estimate(estimate: "Estimate", as_json: bool) -> NoReturn:
    terminal.say(describe_estimate(estimate))
    finish(estimate, as_json)


def finish_writing(what: str, path: Path, as_json: bool) -> None:
    terminal.say(f"Wrote {what} to {path}.")
    if as_json:
        print_json(json.dumps({"path": str(path)}))
