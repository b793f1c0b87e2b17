"""The options that make a command's config. A command takes them as one argument."""

import inspect
import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from decert.errors import ConfigError

if TYPE_CHECKING:
    from decert.config.settings import Config

Preset = Annotated[str | None, typer.Option(metavar="NAME", help="openai (the default), vllm, paper or cpu.")]


@dataclass(frozen=True)
class Settings:
    file: Annotated[Path | None, typer.Option("--config", "-c", help="A YAML config. Default: ./decert.yaml.")] = None
    preset: Preset = None
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, as in seed=1.")
    ] = None

    def config(self, *more: str, fallback: dict[str, Any] | None = None) -> "Config":
        """`more` are further overrides."""
        from decert.config.loading import load_config
        from decert.config.written import parse_overrides

        overrides = parse_overrides([*(self.overrides or ()), *self._implied(), *more])
        return load_config(self.file, preset=self.preset, overrides=overrides, fallback=fallback)

    def compared(self, setup: str) -> "Config":
        """`setup` has overrides as one shell word."""
        try:
            return self.config(*shlex.split(setup))
        except ValueError as error:
            raise ConfigError(f"--compare {setup}: {error}") from None

    def _implied(self) -> list[str]:
        return []


@dataclass(frozen=True)
class DataSettings(Settings):
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="OURS=YOURS", help="As in prompt=question. Join several with +."),
    ] = None
    meanings: Annotated[
        list[str] | None, typer.Option("--label", metavar="VALUE=MEANING", help="As in 1=A, or 0=tie.")
    ] = None
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="List the bad rows, and go on without them.")
    ] = False

    def _implied(self) -> list[str]:
        named = _pairs(self.columns, "--column", str.partition)
        columns = {f"columns.{ours}": yours.split("+") if yours else [] for ours, yours in named}
        labels = dict(_pairs(self.meanings, "--label", str.rpartition))
        return as_overrides(**columns, labels=labels or None, skip_bad_rows=self.skip_bad_rows or None)


def as_overrides(**given: object) -> list[str]:
    """Of the settings under `data`. None is an option that was not given."""
    return [f"data.{key}={json.dumps(value, ensure_ascii=False)}" for key, value in given.items() if value is not None]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """typer has no groups of options, so it is shown the fields of `settings` as further parameters."""
    signature = inspect.signature(command)
    own = dict(signature.parameters)
    if "settings" not in own:
        return command
    group = own.pop("settings").annotation
    fields = inspect.signature(group).parameters

    @wraps(command)
    def gathering(**given: Any) -> None:
        settings = group(**{name: given.pop(name) for name in fields})
        command(settings=settings, **given)

    parameters = [*own.values(), *fields.values()]
    vars(gathering)["__signature__"] = signature.replace(parameters=parameters)
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering


def _pairs(
    words: list[str] | None, option: str, split: Callable[[str, str], tuple[str, str, str]]
) -> Iterator[tuple[str, str]]:
    for word in words or ():
        if "=" not in word:
            raise ConfigError(f"{option} {word}: should have an = in it, as in --column prompt=question or --label 1=A")
        left, _, right = split(word, "=")
        yield left.strip(), right.strip()
