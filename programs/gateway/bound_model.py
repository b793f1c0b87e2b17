"""A role's model as DSPy sees it."""

import asyncio
from typing import Any, Self

import dspy

from decert.calls import ChatRequest, Reply
from decert.config.roles import RoleName, RoleSettings
from decert.programs.gateway.replay import Replay


class BoundModel(dspy.BaseLM):  # type: ignore[misc]
    def __init__(self, gateway: Replay, role: RoleName, settings: RoleSettings) -> None:
        super().__init__(settings.model, cache=False, num_retries=0)
        self._gateway, self._role, self._settings = gateway, role, settings
        self.program = settings.program

    def ask(self, request: ChatRequest) -> list[Reply]:
        return self._gateway.run(self.ask_async(request))

    async def ask_async(self, request: ChatRequest) -> list[Reply]:
        asking = self._gateway.ask(self._role, self._settings, request)
        if asyncio.get_running_loop() is self._gateway.jobs.loop:
            return await asking
        return await asyncio.wrap_future(self._gateway.jobs.submit(asking))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copies of a module share its store and its limits."""
        return self
