"""The settings of one role: which model, where, and how it decodes."""

import os
import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from decert.errors import ConfigError
from decert.records import Record

RoleName = Literal["judge", "analyzer", "verifier", "matcher"]

IN_PROCESS = ("local", "nli")
SELF_HOSTED = ("hosted_vllm", "ollama", "ollama_chat", "lm_studio", "llamafile")
_ADDRESS_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "ollama_chat": ("OLLAMA_API_BASE",),
}


def provider_of(model: object) -> str:
    return str(model).partition("/")[0]


class RoleSettings(Record):
    model: str
    api_base: str | None = None
    api_key_env: str | None = Field(default=None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    temperature: float | None = Field(default=0, ge=0, le=2)
    top_p: float | None = Field(default=1, gt=0, le=1)
    max_tokens: int = Field(default=2048, ge=1)
    extra_body: dict[str, Any] = Field(default_factory=dict)
    concurrency: int = Field(default=16, ge=1, le=4096)
    timeout: float = Field(default=600, gt=0)
    retries: int = Field(default=5, ge=0)

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        if not re.fullmatch(r"[\w-]+/.+", model):
            raise ValueError("should start with a provider, as in openai/gpt-4o-mini or hosted_vllm/Qwen/Qwen3-8B")
        return model

    @field_validator("api_base")
    @classmethod
    def _is_a_plain_address(cls, api_base: str | None) -> str | None:
        return api_base if api_base is None else _plain_address(api_base)

    @model_validator(mode="after")
    def _has_an_address_if_needed(self) -> Self:
        if self.in_process and self.api_base:
            raise ValueError(f"{self.model} runs in this process, so it takes no api_base")
        if self.provider == "hosted_vllm" and not self.address:
            raise ValueError(f"{self.model} needs an api_base, such as http://localhost:8000/v1")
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
    def address(self) -> str | None:
        """`api_base`, or the provider's variable for it. None is the provider's own service."""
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
        if address := self.address:
            return urlsplit(address).netloc
        return "api.openai.com" if self.provider == "openai" else f"the default address of {self.provider}"

    @property
    def key_variable(self) -> str:
        return self.api_key_env or f"{self.provider.upper()}_API_KEY"

    @property
    def key(self) -> str | None:
        return os.environ.get(self.key_variable, "").strip() or None

    def require_key(self, role: RoleName) -> None:
        """Other providers' keys are checked by litellm, which is too slow to import for this."""
        if not self.key and (self.api_key_env or (self.provider == "openai" and not self.address)):
            raise ConfigError(
                f"The {role} is {self.model}, but the environment variable {self.key_variable} is not set. Set it, or "
                "choose a preset with --preset: openai (the default), vllm (your own server), paper (both), "
                "cpu (no key and no server)."
            )


class JudgeSettings(RoleSettings):
    samples: int = Field(default=8, ge=1, le=128)
    temperature: float | None = Field(default=1, ge=0, le=2)
    top_p: float | None = Field(default=0.95, gt=0, le=1)


def _plain_address(address: str) -> str:
    parts = urlsplit(address.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address such as http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise ValueError("should hold no password or query, since it is written to the run folder. Use api_key_env.")
    return parts.geturl().rstrip("/")
