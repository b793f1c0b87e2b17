"""litellm's record of one call, less the work that nothing here reads: a quarter of a call's CPU time."""

from datetime import datetime
from typing import Any

from decert.calls import ChatMessages
from decert.programs.gateway.litellm_setup import litellm


class CallLog(litellm.Logging):  # type: ignore[misc]
    def __init__(self, model: str, messages: ChatMessages, *, needs_cost: bool) -> None:
        super().__init__(model, messages, False, "acompletion", datetime.now(), litellm_call_id="", function_id="")
        self._needs_cost = needs_cost

    def response_cost_calculator(self, *arguments: Any, **options: Any) -> float | None:
        return super().response_cost_calculator(*arguments, **options) if self._needs_cost else None

    async def async_success_handler(self, *_: Any, **__: Any) -> None:
        """The call store is the log."""
