"""What a server's error means for the call, and for the run."""

import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

from decert import errors
from decert.config.roles import RoleSettings
from decert.programs.gateway.litellm_setup import litellm

_TOO_LONG = re.compile(r"context (length|window)|maximum model length|too long", re.I)
_LITELLM_PREFIX = re.compile(r"^(litellm\.\w+: )+(\w+: )?(\w+Exception - )?")
_CANNOT_CONNECT = ("ConnectError", "ConnectTimeout", "ConnectionRefusedError", "ClientConnectorError")


def explained(error: Exception, settings: RoleSettings) -> errors.DecertError:
    """For an error of litellm's or of OpenAI's client."""
    if any(type(cause).__name__ in _CANNOT_CONNECT for cause in _causes(error)):
        return errors.Unreachable()
    said = _LITELLM_PREFIX.sub("", str(error).partition("\nTraceback")[0])
    is_unsupported = isinstance(error, litellm.exceptions.UnsupportedParamsError)
    found = error_for(404 if is_unsupported else getattr(error, "status_code", 500), said, settings)
    if isinstance(found, errors.Unavailable):
        found.retry_after = _retry_after(error)
    elif isinstance(error, litellm.exceptions.ContextWindowExceededError):
        return errors.TooLong(str(found))
    elif isinstance(error, litellm.exceptions.ContentPolicyViolationError):
        return errors.Refused(str(found))
    return found


def error_for(status: int, said: str, settings: RoleSettings) -> errors.DecertError:
    said = settings.quoted(said)
    if status == 401:
        return errors.ConfigError(f"the key in {settings.key_variable} is missing or was not accepted: {said}")
    if status in (403, 404):
        return errors.ConfigError(f"check its model, api_base{_lacking_v1(settings)} and other settings: {said}")
    if status == 402 or any(sign in said for sign in ("insufficient_quota", "your current quota", "hard limit")):
        return errors.EndpointError(f"no quota is left: {said}")
    if status == 429 and "Request too large" not in said:  # OpenAI's words for one that exceeds a minute's tokens
        return errors.RateLimited(said)
    if status == 408:
        return errors.TimedOut("The request timed out. If the server is only slow, raise `timeout`.")
    if status == 409 or status >= 500:
        return errors.Unavailable(said)
    if status in (413, 429) or _TOO_LONG.search(said):
        return errors.TooLong(f"the request is too long for it: {said}")
    return errors.CallFailed(said)


def _lacking_v1(settings: RoleSettings) -> str:
    is_bare = (
        settings.provider in ("openai", "hosted_vllm") and settings.address and not urlsplit(settings.address).path
    )
    return " (most end in /v1)" if is_bare else ""


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(error: Exception) -> float | None:
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", {})
    value = headers.get("retry-after", "")
    try:
        return float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return None
