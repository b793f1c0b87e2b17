"""The errors that DeCert raises on purpose. Each message is written for the user."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path


class DecertError(Exception):
    exit_status = 1


class InputError(DecertError):
    """A data file or a path is wrong."""

    exit_status = 2


class TooLarge(InputError):
    """A row is past the size limit."""


class Misread(InputError):
    """One row shows that the others would be read wrongly, so it cannot be skipped."""


class ConfigError(InputError):
    """A setting, a key or the installation is wrong."""


class EndpointError(DecertError):
    """A model cannot serve any request now, so the run stops."""


class InvalidJudgment(DecertError):
    """A judgment is no valid certificate. That is a result, and is never retried."""


class CallFailed(DecertError):
    """One request got no usable reply. That is never a score."""


class NotAsked(DecertError):
    """A call was not made: the cost cap is reached, the run has given up, or the request waits for a batch."""


class BadReply(CallFailed):
    """The reply does not answer what was asked."""


class Refused(CallFailed):
    """The model will not take this request's text, though it may take others."""


class TooLong(Refused):
    """The request does not fit the model's context."""


class Unavailable(CallFailed):
    """The request may succeed if it is sent again."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(Unavailable):
    """The server asks for fewer requests."""


class TimedOut(Unavailable):
    """The request was sent, and no answer came."""


class Unreachable(Unavailable):
    """No connection could be made."""

    def __init__(self, message: str = "it cannot be reached. Is the server running?") -> None:
        super().__init__(message)


@contextmanager
def needing_space(folder: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise DecertError(f"{folder}: {error.strerror}. Make room there, and run the same command again.") from None


_EXTRAS = {
    "train": ("torch", "transformers", "peft", "trl"),
    "local": ("torch", "transformers", "peft", "llguidance"),
    "qlora": ("bitsandbytes",),
}


def require_extra(extra: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise ConfigError(
            f"This needs the `{extra}` extra ({', '.join(missing)} not found). "
            f'In a clone of DeCert, run: pip install ".[{extra}]"'
        )
