"""The commands. Each imports its workflow late, so that --help answers at once."""

from collections.abc import Callable
from typing import Annotated

import typer

from decert.workflows.cli import making, measuring, starting, using
from decert.workflows.cli.output import plain_errors
from decert.workflows.cli.settings import with_settings

app = typer.Typer(
    help="Audit an LLM judge's reasons, and train a judge whose reasons hold.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_COMMANDS: dict[str, Callable[..., None]] = {
    "audit": measuring.audit,
    "run": making.run,
    "build": making.build,
    "train": making.train,
    "eval": measuring.evaluate,
    "check": measuring.check,
    "optimize": measuring.optimize,
    "judge": using.judge,
    "serve": using.serve,
    "export": using.export,
    "inspect": starting.inspect,
    "init": starting.init,
    "demo": starting.demo,
}
for name, command in _COMMANDS.items():
    app.command(name)(plain_errors()(with_settings(command)))


def _tell_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"decert {version('decert')}")
        raise typer.Exit


@app.callback()
def _before_any(
    _: Annotated[bool, typer.Option("--version", callback=_tell_version, help="Show it, and exit.")] = False,
) -> None:
    pass
