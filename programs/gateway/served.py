"""Is a trained judge really what a server answers with? vLLM can serve the base model under an adapter's name."""

import math
from statistics import fmean
from typing import TYPE_CHECKING

from decert.config.roles import JurorSettings
from decert.errors import ConfigError, EndpointError

if TYPE_CHECKING:
    from openai import OpenAI

_QUESTION = "Which is the better answer to 2 + 2, and why? Response A: 4. Response B: 5."
_RIVAL_TOKENS = 10
_LEAST_SHIFT = 1e-4
_SECONDS = 120


def require_served(settings: JurorSettings, address: str) -> None:
    from openai import OpenAI, OpenAIError

    with OpenAI(base_url=address, api_key=settings.key or "none", timeout=_SECONDS) as client:
        try:
            bases = {model.id: getattr(model, "parent", None) for model in client.models.list()}
            if settings.name not in bases:
                raise ConfigError(
                    f"the server has {', '.join(bases)[:200]}, and not this judge. Start one with `decert serve`."
                )
            if not (base := bases[settings.name]):  # a merged model
                return
            # The base is asked twice, since batching and the prefix cache move logprobs a little by themselves.
            first, second, adapted = (_logprobs(client, name) for name in (base, base, settings.name))
        except OpenAIError as error:
            hint = f" Put its key in {settings.key_variable}." if getattr(error, "status_code", None) == 401 else ""
            raise EndpointError(f"its adapter could not be checked: {settings.quoted(str(error))}{hint}") from None
    noise = max(2 * _shift(first, second), _LEAST_SHIFT)
    if min(_shift(adapted, first), _shift(adapted, second)) <= noise:
        raise EndpointError(
            f"its adapter is not in effect: it gives the logprobs of {base}. Look at the server's log, or serve a "
            "merged copy from `decert export`."
        )


def _logprobs(client: "OpenAI", model: str) -> dict[str, float]:
    [choice] = client.chat.completions.create(
        model=model,
        messages=[{"role": "user", "content": _QUESTION}],
        max_tokens=1,
        temperature=0,
        logprobs=True,
        top_logprobs=_RIVAL_TOKENS,
        extra_body={"chat_template_kwargs": {"enable_thinking": False}},
    ).choices
    if not (choice.logprobs and choice.logprobs.content):
        raise EndpointError("its adapter could not be checked, since the server gives no logprobs")
    return {rival.token: rival.logprob for rival in choice.logprobs.content[0].top_logprobs}


def _shift(first: dict[str, float], second: dict[str, float]) -> float:
    return fmean([abs(first[token] - second[token]) for token in first.keys() & second.keys()] or [math.inf])
