"""From a preset, a file and overrides to a checked `Config`."""

from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path

import yaml
from pydantic import ValidationError

from decert.config.layers import SHARED_KEYS, Settings, lay_over, left_to_default, refuse_accidental_hosting
from decert.config.settings import AUDITORS, Config
from decert.config.written import WrittenSettings
from decert.errors import ConfigError
from decert.records import FieldError

PRESETS = ("openai", "vllm", "paper", "cpu")
DEFAULT_FILE = Path("decert.yaml")


def load_config(
    file: str | PathLike[str] | None = None,
    *,
    preset: str | None = None,
    overrides: Mapping[str, object] | None = None,
    fallback: Settings | None = None,
) -> Config:
    """Lays `overrides` (dotted keys) over `file`, and that over `preset`.

    With neither a file nor a preset, it reads ./decert.yaml if there is one. If not, it starts from the `openai` preset
    and the settings in `fallback`.
    """
    written = WrittenSettings()
    if file is None and preset is None and DEFAULT_FILE.exists():
        file = DEFAULT_FILE
    if file is not None:
        written.read_file(Path(file).expanduser())
    if preset is not None:
        written.override("preset", preset, "--preset")
    for key, value in (overrides or {}).items():
        written.override(key, value, f"--set {key}")
    try:
        return _resolve(written.values, None if file else fallback)
    except FieldError as error:
        raise _located(error, written) from None


def preset_text(name: object) -> str:
    if name not in PRESETS:
        raise FieldError(["preset"], f"{name!r} is no preset. The presets are {', '.join(PRESETS)}")
    return files("decert.config").joinpath("presets", f"{name}.yaml").read_text(encoding="utf-8")


def _resolve(written: Settings, fallback: Settings | None) -> Config:
    name = written.get("preset", "openai")
    preset = {**yaml.safe_load(preset_text(name)), "preset": name}
    if "preset" in written:
        return _validated(lay_over(preset, written))
    config = _validated(lay_over(preset | (fallback or {}), written))
    refuse_accidental_hosting(written)
    config._left_to_default = left_to_default(written)
    return config


def _validated(settings: Settings) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        raise FieldError.first_of(error) from None


def _located(error: FieldError, written: WrittenSettings) -> ConfigError:
    path = list(error.path)
    if path[:1] == ["policies"] and path[2:3] == ["criteria"]:
        del path[2]  # a policy is written flat
    if path and path[0] in (*AUDITORS, "judges") and not written.holds(path):
        shared = path[-1] if path[-1] in SHARED_KEYS else "model"
        if written.holds([shared]) and (shared == path[-1] or not written.holds(path[:1])):
            path = [shared]
    hint = ". Keys come from the environment: name the variable with api_key_env" if "api_key" in path else ""
    return ConfigError(f"{written.place_of(path)}: {FieldError(path, error.problem)}{hint}")
