"""What the gateway needs of a back end, and which one serves a model."""

from typing import Protocol

from decert.calls import ChatRequest, Completion
from decert.config.roles import RoleSettings


class Backend(Protocol):
    async def complete(
        self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None
    ) -> Completion:
        """One attempt, at the replica with this address. It may bring fewer than `count` replies."""
        ...


def open_backend(settings: RoleSettings) -> Backend:
    """Each import takes seconds, so only the one that is needed is made."""
    if settings.provider == "local":
        from decert.programs.local.chat import LocalChat

        return LocalChat(settings.name)
    if settings.provider == "nli":
        from decert.programs.local.nli_roles import LocalNli

        return LocalNli(settings.name)
    from decert.programs.gateway.remote import RemoteBackend

    return RemoteBackend(settings)
