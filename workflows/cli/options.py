"""The arguments and options that commands share."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from decert.errors import ConfigError

if TYPE_CHECKING:
    from decert.config.settings import Config

Data = Annotated[str, typer.Argument(metavar="DATA", help="A JSON Lines file (.gz too), or nvidia/HelpSteer3.")]
ConfigFile = Annotated[Path | None, typer.Option("--config", "-c", help="A YAML config. Default: ./decert.yaml.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="openai (the default), vllm, paper or cpu.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, as in selection.delta=0.2.")
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Take a seeded subset, balanced over domains.")]
Split = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of a Hub data set: train (the default) or validation.")
]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="Cap what all runs with this output cost.")]
LABELLED_HELP = "A labelled file, or haluquestqa, helpsteer3, helpsteer3-atomic or metacritique."
AsJson = Annotated[bool, typer.Option("--json", help="Put the result on standard output, as JSON.")]


def chosen_config(
    file: Path | None, preset: str | None, overrides: list[str] | None, fallback: dict[str, Any] | None = None
) -> "Config":
    from decert.config.loading import load_config
    from decert.config.written import parse_overrides

    return load_config(file, preset=preset, overrides=parse_overrides(overrides or []), fallback=fallback)


def compared_config(setup: str, file: Path | None, preset: str | None, overrides: list[str] | None) -> "Config":
    """`setup` has settings to lay over the chosen config."""
    try:
        return chosen_config(file, preset, [*(overrides or []), *shlex.split(setup)])
    except ValueError as error:
        raise ConfigError(f"--compare {setup}: {error}") from None
