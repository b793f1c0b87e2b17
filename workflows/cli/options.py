"""The arguments and options that commands share."""

import json
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from decert.errors import ConfigError

if TYPE_CHECKING:
    from decert.config.settings import Config

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, a Hub name, or helpsteer3, judgebench, llmbar or rm-bench.")
]
ConfigFile = Annotated[Path | None, typer.Option("--config", "-c", help="A YAML config. Default: ./decert.yaml.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="openai (the default), vllm, paper or cpu.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, as in selection.delta=0.2.")
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Take a seeded subset, balanced over domains.")]
Split = Annotated[str | None, typer.Option(metavar="NAME", help="Of a named set, such as train or validation.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="Cap what all runs with this output cost.")]
RunOut = Annotated[Path | None, typer.Option("--out", "-o", metavar="RUN", help="The run folder.")]
Exhaustive = Annotated[bool, typer.Option("--exhaustive", help="Score every judgment of every pool.")]
SampleMore = Annotated[bool, typer.Option("--sample-more", help="Also sample for rows with judgments.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and dollars.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before costly work.")]
SkipCheck = Annotated[bool, typer.Option("--skip-check", help="Use unchecked or failing auditors.")]
Base = Annotated[str | None, typer.Option(metavar="MODEL", help="The model to train: on the Hub, or in a folder.")]
Gpus = Annotated[int | None, typer.Option(metavar="N", help="Use this many GPUs.")]
Budget = Annotated[int, typer.Option(metavar="N", help="About how many answers a prompt search may score.")]
ApiBase = Annotated[list[str] | None, typer.Option(metavar="URL", help="The server from `decert serve`.")]
MaxTokens = Annotated[int | None, typer.Option(metavar="N", help="For a judge's reply. Default: the first judge's.")]
Grammar = Annotated[bool, typer.Option("--grammar", help="Hold the judges to the certificate's form.")]
Measures = Annotated[
    list[str] | None,
    typer.Option("--measure", metavar="NAME", help="Also: certificate, checklist, flaws, counterfactual or all."),
]
Columns = Annotated[
    list[str] | None, typer.Option("--column", metavar="OURS=YOURS", help="As in prompt=question. Join several with +.")
]
Labels = Annotated[list[str] | None, typer.Option("--label", metavar="VALUE=MEANING", help="As in 1=A, or 0=tie.")]
SkipBadRows = Annotated[bool, typer.Option("--skip-bad-rows", help="List the bad rows, and go on without them.")]
LABELLED_HELP = "A labelled file, or haluquestqa, helpsteer3, helpsteer3-atomic or metacritique."
AsJson = Annotated[bool, typer.Option("--json", help="Put the result on standard output, as JSON.")]


def chosen_config(
    file: Path | None, preset: str | None, overrides: list[str] | None, fallback: dict[str, Any] | None = None
) -> "Config":
    from decert.config.loading import load_config
    from decert.config.written import parse_overrides

    return load_config(file, preset=preset, overrides=parse_overrides(overrides or []), fallback=fallback)


def reading(
    columns: list[str] | None, labels: list[str] | None, skip_bad_rows: bool = False, **others: object
) -> list[str]:
    """These options as overrides."""
    settings = {
        f"columns.{ours}": yours.split("+") if yours else None
        for ours, yours in _pairs(columns, "--column", str.partition)
    }
    chosen: dict[str, object] = {
        "labels": dict(_pairs(labels, "--label", str.rpartition)),
        "skip_bad_rows": skip_bad_rows,
        **others,
    }
    chosen = {key: value for key, value in chosen.items() if value}
    return [f"data.{key}={json.dumps(value, ensure_ascii=False)}" for key, value in (settings | chosen).items()]


def _pairs(
    words: list[str] | None, option: str, split: Callable[[str, str], tuple[str, str, str]]
) -> Iterator[tuple[str, str]]:
    for word in words or ():
        if "=" not in word:
            raise ConfigError(f"{option} {word}: should have an = in it, as in --column prompt=question or --label 1=A")
        left, _, right = split(word, "=")
        yield left.strip(), right.strip()


def compared_config(setup: str, file: Path | None, preset: str | None, overrides: list[str] | None) -> "Config":
    """`setup` has settings to lay over the chosen config."""
    try:
        return chosen_config(file, preset, [*(overrides or []), *shlex.split(setup)])
    except ValueError as error:
        raise ConfigError(f"--compare {setup}: {error}") from None
