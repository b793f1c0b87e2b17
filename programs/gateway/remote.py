"""Hosted models and the user's own servers, through litellm."""

from typing import Any

from decert.calls import BROKEN_OFF, ChatRequest, Completion, Reply, Token
from decert.config.roles import Price, RoleSettings
from decert.errors import CallFailed, ConfigError, Refused, Unavailable
from decert.programs.gateway.call_log import CallLog
from decert.programs.gateway.litellm_setup import litellm
from decert.programs.gateway.parameters import chat_arguments
from decert.programs.gateway.prices import price_of
from decert.programs.gateway.server_errors import explained


class RemoteBackend:
    def __init__(self, settings: RoleSettings) -> None:
        if settings.provider not in litellm.provider_list:
            raise ConfigError(f"litellm knows no such provider. For a vLLM server, write hosted_vllm/{settings.model}")
        if not settings.key and not settings.address and settings.key_variable in _missing_variables(settings):
            raise ConfigError(f"the environment variable {settings.key_variable} is not set")
        self._takes_n = takes_n(settings)
        if settings.provider == "hosted_vllm" and settings.model not in litellm.model_cost:
            # Otherwise litellm searches for the model's price on every call.
            free = {"input_cost_per_token": 0, "output_cost_per_token": 0}
            litellm.register_model({settings.model: {**free, "litellm_provider": settings.provider, "mode": "chat"}})

    async def complete(
        self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None
    ) -> Completion:
        if count == 1 or not self._takes_n:
            return await self._call(settings, request, 1, address)
        try:
            return await self._call(settings, request, count, address)
        except (Refused, Unavailable):
            raise
        except CallFailed:  # some servers that speak OpenAI's protocol reject `n`
            completion = await self._call(settings, request, 1, address)
            self._takes_n = False
            return completion

    async def _call(self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None) -> Completion:
        is_listed = not (settings.price or settings.is_free)
        try:
            response = await litellm.acompletion(
                settings.model,
                request.messages,
                api_base=address,
                api_key=key_to_send(settings),
                timeout=settings.timeout,
                max_retries=0,
                litellm_logging_obj=CallLog(settings.model, request.messages, needs_cost=is_listed),
                **chat_arguments(settings, request, count),
            )
        except Exception as error:  # litellm's errors share no base class of its own
            raise explained(error, settings) from None
        completion = completion_of(response, price_of(settings))
        # litellm knows of discounts and surcharges. For a model with no listed price, it says None or 0.
        listed = response._hidden_params.get("response_cost") if is_listed else None
        return completion._replace(usd=listed) if listed else completion


def takes_n(settings: RoleSettings) -> bool:
    return "n" in (litellm.get_supported_openai_params(settings.name, settings.provider) or ())


def key_to_send(settings: RoleSettings) -> str | None:
    """A user's own server needs no key, but OpenAI's client insists on one."""
    return settings.key or ("none" if settings.provider == "openai" else None)


def completion_of(response: Any, price: Price | None) -> Completion:
    """`response` is a `litellm.ModelResponse`."""
    replies = [_reply(choice) for choice in response.choices]
    usage = getattr(response, "usage", None) or litellm.Usage()
    tokens = usage.prompt_tokens, usage.completion_tokens
    cached = getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0
    return Completion(replies, *tokens, price.of(*tokens) if price and any(tokens) else None, cached)


def _missing_variables(settings: RoleSettings) -> list[str]:
    return list(litellm.validate_environment(settings.model)["missing_keys"])


def _reply(choice: Any) -> Reply:
    reasoning = _storable(getattr(choice.message, "reasoning_content", None)).strip() or None
    tokens = tuple(
        Token(each.token, {rival.token: rival.logprob for rival in (*each.top_logprobs, each)})
        for each in getattr(getattr(choice, "logprobs", None), "content", None) or ()
    )
    return Reply(_storable(choice.message.content), _finish_reason(choice), reasoning, tokens)


def _finish_reason(choice: Any) -> str:
    """litellm reports as "stop" a reply that the server broke off."""
    native = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    return str(native if native in BROKEN_OFF else choice.finish_reason)


def _storable(text: str | None) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return (text or "").encode(errors="replace").decode()
