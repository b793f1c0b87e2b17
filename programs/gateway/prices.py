"""What a request will cost, before it is sent."""

import json
import re
from collections.abc import Callable
from functools import cache

from decert.calls import ChatRequest
from decert.config.roles import Price, RoleSettings

_BATCH_SHARE = 0.5
_FIELD_START = re.compile(r"\n(?=<(?:conversation|response_a|claims)\w*>\n)")
_TOKENS_A_MESSAGE = 4  # of the chat template


def price_of(settings: RoleSettings, *, in_batch: bool = False) -> Price | None:
    """The user's own, or litellm's. None if it is not known."""
    if settings.in_process:
        return Price(input=0, output=0)
    price = settings.price or (None if settings.is_free else _listed(settings.model))
    return Price(input=price.input * _BATCH_SHARE, output=price.output * _BATCH_SHARE) if price and in_batch else price


def most_usd(price: Price | None, settings: RoleSettings, request: ChatRequest, count: int) -> float:
    """No token is shorter than a byte, and no reply longer than `max_tokens`."""
    return price.of(input_bytes(request), count * settings.max_tokens) if price else 0


def input_bytes(request: ChatRequest) -> int:
    return len(_all_text(request).encode(errors="replace"))


def tokens_in(text: str) -> int:
    """As GPT-4o counts them. Other models' counts are near enough for an estimate."""
    from decert.programs.gateway.litellm_setup import litellm

    return int(litellm.token_counter("gpt-4o", text=text))


def input_tokens(request: ChatRequest, count: Callable[[str], int] = tokens_in) -> int:
    """Field by field, so that a `count` with a memory reads a pair once for all its calls."""
    return sum(map(count, _FIELD_START.split(_all_text(request)))) + _TOKENS_A_MESSAGE * len(request.messages)


def _all_text(request: ChatRequest) -> str:
    schema = [json.dumps(request.form.schema, separators=(",", ":"))] if request.form.schema else []
    return "\n".join([*schema, *(message["content"] for message in request.messages)])


@cache
def _listed(model: str) -> Price | None:
    from decert.programs.gateway.litellm_setup import litellm

    provider, _, name = model.partition("/")
    listed = litellm.model_cost.get(model) or litellm.model_cost.get(name) or {}
    if model not in litellm.model_cost and not listed.get("litellm_provider", "").startswith(provider):
        return None
    read, written = (1e6 * (listed.get(f"{side}_cost_per_token") or 0) for side in ("input", "output"))
    return Price(input=read, output=written) if read or written else None
