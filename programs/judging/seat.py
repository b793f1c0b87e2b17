"""From what a user calls a judge to its model, its prompt and its policies."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import Field

from decert.config.layers import further_judge
from decert.config.roles import IN_PROCESS, SELF_HOSTED, JurorSettings, RoleName, provider_of, served_name
from decert.config.settings import AUDITORS, Config
from decert.errors import ConfigError, InputError
from decert.folders.judge import JudgeFolder
from decert.folders.summary import JudgePrompt
from decert.programs.gateway.cast import Cast, cast_of
from decert.programs.roles import judge_prompt
from decert.records import Record, located

# A judge folder, a model's folder or a model's name. None is the config's first judge.
JudgeName = str | PathLike[str] | None

_SAMPLING = {"temperature": 1, "top_p": 0.95}


class Decoding(Record):
    """Unless set, the temperature is 0 for one sample and 1 for several, and `max_tokens` is the first configured
    judge's. `api_base` is its server."""

    samples: int = Field(default=1, ge=1, le=128)
    temperature: float | None = Field(default=None, ge=0, le=2)
    max_tokens: int | None = Field(default=None, ge=1)
    grammar: bool = False
    api_base: str | Sequence[str] | None = None


@dataclass(frozen=True)
class Seat:
    """`config` has this judge's policies. `seen` has the keys of the prompts that shaped it, if they are known."""

    settings: JurorSettings
    prompt: JudgePrompt
    config: Config
    seen: frozenset[str] | None

    def cast(self, helpers: Collection[RoleName] = ()) -> Cast:
        others = cast_of(self.config, helpers)
        hosted = [role for role, settings in others if role in self.config.left_to_default and not settings.is_private]
        if hosted and self.settings.is_private:
            raise ConfigError(
                f"The judge is on your own server or machine, but the {' and '.join(hosted)} would send the same text "
                "to OpenAI by default. Give a config with your own auditors, or --preset openai to allow it."
            )
        return [("judge", self.settings), *others]


def seat(judge: JudgeName, config: Config, decoding: Decoding) -> Seat:
    name = config.judges[0].model if judge is None else str(judge)
    if not (folder := JudgeFolder(_path_in(name))).path.is_dir():
        if isinstance(judge, PathLike) or not _may_be_a_model(name):
            raise InputError(f"{name}: is no judge folder, and no model such as openai/gpt-4o-mini")
        return _untrained(_settings(name, config, decoding), config)
    local = f"local/{folder.path.resolve()}"
    if folder.summary() is None and ((folder.path / "config.json").exists() or folder.has_adapter):
        return _untrained(_settings(local, config, decoding, weights=folder.weights), config)
    summary, weights = folder.read_summary(), folder.weights
    model = f"hosted_vllm/{served_name(weights)}" if decoding.api_base else local
    prompt = summary.prompt
    seen = frozenset([*summary.data.prompts, *prompt.tuned_on]) if summary.data else None
    config = config.varied(policies=config.policies | prompt.policies, default_domain=prompt.default_domain)
    return Seat(_settings(model, config, decoding, weights=weights), prompt, config, seen)


def is_servable(judge: JudgeName) -> bool:
    return str(judge).startswith("hosted_vllm/") or JudgeFolder(_path_in(str(judge))).summary() is not None


def _path_in(name: str) -> str:
    return name if Path(name).exists() else name.removeprefix("local/")


def _may_be_a_model(name: str) -> bool:
    """`judges/frist` is a mistyped folder if there is a `judges` here, though a folder may also be called `local`."""
    first, slash, _ = name.partition("/")
    return bool(slash) and (first in ("openai", *IN_PROCESS, *SELF_HOSTED) or not Path(first).expanduser().is_dir())


def _untrained(settings: JurorSettings, config: Config) -> Seat:
    prompt = judge_prompt(config)
    return Seat(settings, prompt, config, frozenset(prompt.tuned_on))


def _settings(model: str, config: Config, decoding: Decoding, **own: Any) -> JurorSettings:
    roles = [*config.judges, *(getattr(config, role) for role in AUDITORS)]
    known = further_judge(model, list(map(vars, roles)))
    is_served = model.startswith("hosted_vllm/")
    if decoding.api_base and provider_of(model) in IN_PROCESS:
        raise ConfigError(f"{model}: runs in this process, so it takes no api_base")
    if decoding.api_base and known.get("api_base") != decoding.api_base:
        known |= {"api_base": decoding.api_base, "api_key_env": None}  # a key stays with its server
    if decoding.grammar and not (is_served or model.startswith("local/")):
        raise ConfigError(f"{model}: a grammar needs a hosted_vllm/ model, or one in this process")
    temperature = decoding.temperature
    if temperature is None:
        temperature = _SAMPLING["temperature"] if decoding.samples > 1 else 0
    sent = {"temperature": temperature, "top_p": _SAMPLING["top_p"] if temperature else 1}
    known |= {key: value for key, value in sent.items() if known.get(key, value) is not None}  # null stays unsent
    known |= {"batch": False, "samples": decoding.samples, "grammar": decoding.grammar}
    with located(f"the judge {model}"):
        return JurorSettings(**known, **own, max_tokens=decoding.max_tokens or config.judges[0].max_tokens)
