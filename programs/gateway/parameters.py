"""The decoding parameters of a call."""

from typing import Any

from decert.calls import ChatRequest
from decert.config.roles import RoleSettings, VerifierSettings

# An NLI score below this is no match. See "Thresholds" in docs/cpu.md.
NLI_MATCH_FLOOR = 0.6
_RIVAL_TOKENS = 5  # three labels, and room for their other spellings

# vLLM takes any of these that a request leaves out from the model's own generation config.
_VLLM_PARAMETERS = {
    "top_k": 0,
    "min_p": 0,
    "repetition_penalty": 1,
    "chat_template_kwargs": {"enable_thinking": False},
}


def parameters_of(settings: RoleSettings) -> dict[str, Any]:
    """All that decides a reply beside the prompt. It is sent, recorded, and part of the stored reply's key."""
    if settings.provider == "nli":
        return {"match_floor": NLI_MATCH_FLOOR}
    extra_body = {**(_VLLM_PARAMETERS if settings.provider == "hosted_vllm" else {}), **settings.extra_body}
    parameters = {
        "temperature": settings.temperature,
        "top_p": settings.top_p,
        "max_tokens": settings.max_tokens,
        "reasoning_effort": settings.reasoning_effort,
        "extra_body": extra_body or None,
    }
    if isinstance(settings, VerifierSettings) and settings.logprobs:
        parameters |= {"logprobs": True, "top_logprobs": _RIVAL_TOKENS}
    return {name: value for name, value in parameters.items() if value is not None}


def chat_arguments(settings: RoleSettings, request: ChatRequest, count: int) -> dict[str, Any]:
    """A chat completion's arguments, beside the model and the messages."""
    arguments = parameters_of(settings)
    if count > 1:
        arguments["n"] = count
    if request.form.schema:
        schema = {"name": "reply", "strict": True, "schema": request.form.schema}
        arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.form.regex and settings.uses_grammar:
        arguments["extra_body"] = {**arguments["extra_body"], "structured_outputs": {"regex": request.form.regex}}
    return arguments
