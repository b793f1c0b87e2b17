"""Hosted models and the user's own servers, through litellm."""

import logging
import os
import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from typing import Any

from decert.calls import BROKEN_OFF, ChatRequest, Completion, Reply
from decert.config.roles import RoleSettings
from decert.errors import CallFailed, ConfigError, DecertError, EndpointError, Refused, TooLong, Unavailable
from decert.programs.gateway.parameters import parameters_of

# At import, litellm would fetch prices, and read a .env file that could redirect requests after the hosts were named.
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_MODE", "PRODUCTION")

import litellm

litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)

_TOO_LONG = re.compile(r"context (length|window)|maximum model length|too long", re.I)
_LITELLM_PREFIX = re.compile(r"^(litellm\.\w+: )+(\w+: )?(\w+Exception - )?")
_CANNOT_CONNECT = ("ConnectError", "ConnectTimeout", "ConnectionRefusedError", "ClientConnectorError")


class RemoteBackend:
    def __init__(self, settings: RoleSettings) -> None:
        if settings.provider not in litellm.provider_list:
            raise ConfigError(f"litellm knows no such provider. For a vLLM server, write hosted_vllm/{settings.model}")
        if not settings.key and not settings.address and settings.key_variable in _missing_variables(settings):
            raise ConfigError(f"the environment variable {settings.key_variable} is not set")
        self._takes_n = "n" in (litellm.get_supported_openai_params(settings.name, settings.provider) or ())

    async def complete(self, settings: RoleSettings, request: ChatRequest, count: int) -> Completion:
        if count == 1 or not self._takes_n:
            return await self._call(settings, request, 1)
        try:
            return await self._call(settings, request, count)
        except (Refused, Unavailable):
            raise
        except CallFailed:  # some servers that speak OpenAI's protocol reject `n`
            completion = await self._call(settings, request, 1)
            self._takes_n = False
            return completion

    async def _call(self, settings: RoleSettings, request: ChatRequest, count: int) -> Completion:
        # A user's own server needs no key, but OpenAI's client insists on one.
        key = settings.key or ("none" if settings.provider == "openai" else None)
        arguments: dict[str, Any] = {"api_base": settings.address, "api_key": key, **parameters_of(settings)}
        if count > 1:
            arguments["n"] = count
        if request.form.schema:
            schema = {"name": "reply", "strict": True, "schema": request.form.schema}
            arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
        try:
            response = await litellm.acompletion(
                settings.model, request.messages, timeout=settings.timeout, max_retries=0, **arguments
            )
        except Exception as error:  # litellm's errors share no base class of its own
            raise _explained(error, settings) from None
        replies = [Reply(_storable(choice.message.content), _finish_reason(choice)) for choice in response.choices]
        # For a model with no listed price, litellm says None or 0.
        usd = response._hidden_params.get("response_cost") or None
        return Completion(replies, response.usage.prompt_tokens, response.usage.completion_tokens, usd)


def _explained(error: Exception, settings: RoleSettings) -> DecertError:
    status = getattr(error, "status_code", 500)
    said = str(error).replace(settings.key, "***") if settings.key else str(error)
    said = _LITELLM_PREFIX.sub("", said.partition("\nTraceback")[0])[:400]
    if status == 401:
        return ConfigError(f"the key in {settings.key_variable} is missing or was not accepted: {said}")
    if status in (403, 404) or isinstance(error, litellm.exceptions.UnsupportedParamsError):
        return ConfigError(f"check its model, api_base and other settings: {said}")
    if status == 402 or "insufficient_quota" in said or "exceeded your current quota" in said:
        return EndpointError(f"no quota is left: {said}")
    if any(type(cause).__name__ in _CANNOT_CONNECT for cause in _causes(error)):
        return Unavailable("it cannot be reached. Is the server running?", unreachable=True)
    if status in (408, 409, 429) or status >= 500:
        return Unavailable(said, retry_after=_retry_after(error))
    if isinstance(error, litellm.exceptions.ContextWindowExceededError) or _TOO_LONG.search(said):
        return TooLong(f"the request is too long for it: {said}")
    return Refused(said) if isinstance(error, litellm.exceptions.ContentPolicyViolationError) else CallFailed(said)


def _missing_variables(settings: RoleSettings) -> list[str]:
    return list(litellm.validate_environment(settings.model)["missing_keys"])


def _finish_reason(choice: Any) -> str:
    """litellm reports as "stop" a reply that the server broke off."""
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    return str(native if native in BROKEN_OFF else choice.finish_reason)


def _storable(text: str | None) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return (text or "").encode(errors="replace").decode()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    value = headers.get("retry-after", "")
    try:
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
