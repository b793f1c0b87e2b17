"""The settings of one role: which model, where, and how it decodes."""

import os
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from decert.config.program import ProgramFile
from decert.errors import ConfigError
from decert.records import FieldError, Record

RoleName = Literal["judge", "analyzer", "extractor", "verifier", "second_look", "matcher", "reflection", "examiner"]

IN_PROCESS = ("local", "nli")
SELF_HOSTED = ("hosted_vllm", "ollama", "ollama_chat", "lm_studio", "llamafile")
_LONGEST_QUOTE = 400
_ADDRESS_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "ollama_chat": ("OLLAMA_API_BASE",),
}


def provider_of(model: object) -> str:
    return str(model).partition("/")[0]


class Price(Record):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class RoleSettings(Record):
    model: str
    api_base: str | list[str] | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    temperature: float | None = Field(default=0, ge=0, le=2)
    top_p: float | None = Field(default=1, gt=0, le=1)
    max_tokens: int = Field(default=2048, ge=1)
    reasoning_effort: str | None = None
    extra_body: dict[str, Any] = Field(default_factory=dict)
    concurrency: int = Field(default=16, ge=1, le=4096)
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=600, gt=0)
    retries: int = Field(default=5, ge=0)
    batch: bool = False
    price: Price | None = None
    program: ProgramFile | None = None

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        if not re.fullmatch(r"[\w-]+/.+", model):
            raise ValueError("should start with a provider, as in openai/gpt-4o-mini or hosted_vllm/Qwen/Qwen3-8B")
        return model

    @field_validator("api_base", mode="before")
    @classmethod
    def _are_plain_addresses(cls, api_base: object) -> str | list[str] | None:
        if isinstance(api_base, list | tuple) and api_base:
            return list(dict.fromkeys(_plain_address(str(address)) for address in api_base))
        return None if api_base is None else _plain_address(str(api_base))

    @model_validator(mode="after")
    def _has_an_address_if_needed(self) -> Self:
        if self.in_process and self.api_base:
            raise ValueError(f"{self.model} runs in this process, so it takes no api_base")
        if self.provider == "hosted_vllm" and not self.address:
            raise ValueError(f"{self.model} needs an api_base, such as http://localhost:8000/v1")
        if self.batch and (self.provider != "openai" or len(self.addresses) > 1):
            raise FieldError(["batch"], "is for an openai/ model at one address, since it uses OpenAI's Batch API")
        if self.program and self.provider == "nli":
            raise FieldError(["program"], "is a prompt, and an NLI model reads none")
        return self

    @property
    def provider(self) -> str:
        return provider_of(self.model)

    @property
    def name(self) -> str:
        return self.model.partition("/")[2]

    @property
    def in_process(self) -> bool:
        return self.provider in IN_PROCESS

    @property
    def is_private(self) -> bool:
        return self.address is not None or self.provider in (*IN_PROCESS, *SELF_HOSTED)

    @property
    def identity(self) -> str:
        """What its replies are stored under."""
        return self.model

    @property
    def uses_grammar(self) -> bool:
        return self.in_process

    @property
    def is_free(self) -> bool:
        """The user's own hardware costs nothing by the token, unless they give it a price."""
        return self.price is None and self.provider in (*IN_PROCESS, *SELF_HOSTED)

    @property
    def addresses(self) -> tuple[str | None, ...]:
        """One for each replica."""
        return tuple(self.api_base) if isinstance(self.api_base, list) else (self.address,)

    @property
    def address(self) -> str | None:
        """The first `api_base`, or the provider's variable for it. None is the provider's own service."""
        if isinstance(self.api_base, list):
            return self.api_base[0]
        if self.api_base or self.in_process:
            return self.api_base
        for variable in _ADDRESS_VARIABLES.get(self.provider, (f"{self.provider.upper()}_API_BASE",)):
            if address := os.environ.get(variable):
                try:
                    return _plain_address(address)
                except ValueError as error:
                    raise ConfigError(f"The environment variable {variable} {error}") from None
        return None

    @property
    def host(self) -> str:
        if self.address:
            return ", ".join(urlsplit(address or "").netloc for address in self.addresses)
        return "api.openai.com" if self.provider == "openai" else f"the default address of {self.provider}"

    @property
    def key_variable(self) -> str:
        return self.api_key_env or f"{self.provider.upper()}_API_KEY"

    @property
    def key(self) -> str | None:
        return os.environ.get(self.key_variable, "").strip() or None

    def quoted(self, said: str) -> str:
        """A server's words, fit for a message or a file. Some repeat the key."""
        return (said.replace(self.key, "***") if self.key else said)[:_LONGEST_QUOTE]

    def require_key(self, role: RoleName) -> None:
        """Other providers' keys are checked by litellm, which is too slow to import for this."""
        if not self.key and (self.api_key_env or (self.provider == "openai" and not self.address)):
            raise ConfigError(
                f"The {role} is {self.model}, but the environment variable {self.key_variable} is not set. Set it, or "
                "choose a preset with --preset: openai (the default), vllm (your own server), paper (both), "
                "cpu (no key and no server). For any other server, put its model and api_base in decert.yaml."
            )


class JudgeSettings(RoleSettings):
    samples: int = Field(default=8, ge=1, le=128)
    temperature: float | None = Field(default=1, ge=0, le=2)
    top_p: float | None = Field(default=0.95, gt=0, le=1)


def served_name(weights: str) -> str:
    return f"decert-{weights}"


class JurorSettings(JudgeSettings):
    """A judge that gives verdicts, and no training data. `weights` is the digest of a trained judge's."""

    weights: str | None = None
    grammar: bool = False

    @property
    def identity(self) -> str:
        return served_name(self.weights) if self.weights else self.model

    @property
    def uses_grammar(self) -> bool:
        return self.grammar


class VerifierSettings(RoleSettings):
    logprobs: bool = False

    @model_validator(mode="after")
    def _can_give_logprobs(self) -> Self:
        if self.logprobs and self.in_process:
            raise FieldError(["logprobs"], "come from a server, and this model runs in process")
        return self


class ReflectionSettings(RoleSettings):
    temperature: float | None = Field(default=1, ge=0, le=2)


def _plain_address(address: str) -> str:
    parts = urlsplit(address.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address such as http://localhost:8000/v1")
    if "," in address or " " in address.strip():
        raise ValueError("should be one address. Write replicas as a list: [http://a:8000/v1, http://b:8000/v1]")
    if parts.username or parts.password or parts.query:
        raise ValueError("should hold no password or query, since it is written to the run folder. Use api_key_env.")
    return parts.geturl().rstrip("/")
