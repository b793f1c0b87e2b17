"""A request that the store could not answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from decert.calls import BROKEN_OFF, ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.errors import BadReply, DecertError, NotAsked
from decert.folders.call_store import Asked
from decert.programs.gateway.parameters import parameters_of

_WHEN_STUCK = 0.7


class Call(NamedTuple):
    """`samples` numbers the replies that are missing. `problem` is what was wrong with the last that came."""

    role: RoleName
    settings: RoleSettings
    request: ChatRequest
    key: str
    samples: Sequence[int]
    problem: str | None

    @property
    def asked(self) -> Asked:
        return Asked(self.key, self.role, self.settings.model, parameters_of(self.settings), self.samples)

    def after(self, refused: Sequence[str]) -> "Call":
        """An auditor that repeats a bad reply at temperature 0 would do so for ever, so its further tries sample."""
        if self.request.form.schema and self.settings.temperature == 0 and len(set(refused)) < len(refused):
            return self._replace(settings=self.settings.model_copy(update={"temperature": _WHEN_STUCK}))
        return self


def problem_with(reply: Reply, request: ChatRequest) -> str | None:
    if reply.finish_reason in BROKEN_OFF:
        return f"the server broke the reply off ({reply.finish_reason})"
    try:
        request.form.read(reply)
    except BadReply as problem:
        return str(problem)
    return None


@contextmanager
def naming(role: RoleName, settings: RoleSettings) -> Iterator[None]:
    """Says, in an error's message, whose it is."""
    try:
        yield
    except NotAsked:
        raise
    except DecertError as error:
        place = "" if settings.in_process else f" at {settings.host}"
        raise type(error)(f"The {role} ({settings.model}{place}) failed: {error}") from None
