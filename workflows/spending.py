"""The question that comes before costly work, and what a dry run needs."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing

from decert.building.estimate import Estimate
from decert.errors import DecertError, InputError
from decert.folders.call_store import CallStore
from decert.folders.workshop import Workshop
from decert.programs.gateway.cast import Cast
from decert.terminal import Terminal
from decert.workflows.wording.of_runs import describe_estimate, estimated_total

_ASKS_ABOVE_USD = 20
_ASKS_ABOVE_UNPRICED_TOKENS = 10_000_000  # of a hosted model: $20 at a middling price
# The rows that are rehearsed: for a dry run, and for the check before all paid work.
DRY_RUN_ROWS, _ROWS_IN_PASSING = 400, 64


def confirm_cost(rehearse: Callable[[int], Estimate], cast: Cast, terminal: Terminal) -> None:
    """`rehearse` is told how many rows to take."""
    if all(settings.is_free for _, settings in cast):
        return
    found = rehearse(_ROWS_IN_PASSING)
    if _ASKS_ABOVE_USD / 2 < found.usd < _ASKS_ABOVE_USD * 2:  # near the line, it must agree with a dry run
        found = rehearse(DRY_RUN_ROWS)
    unpriced = {role for role, each in cast if each.model in found.unpriced and not each.is_private}
    tokens = sum(used.input_tokens + used.output_tokens for role, used in found.usage.items() if role in unpriced)
    if found.usd <= _ASKS_ABOVE_USD and tokens <= _ASKS_ABOVE_UNPRICED_TOKENS:
        return
    answer = terminal.confirms(f"{describe_estimate(found)}\nGo on?")
    if answer is None:
        raise InputError(
            f"This would cost {estimated_total(found)}, and nobody is here to ask. Give --yes to go on, or "
            "--max-cost to stop at a sum (in Python, yes=True or max_cost)."
        )
    if not answer:
        raise DecertError("It was declined, and no call was made.")


def store_to_rehearse(folder: Workshop | None) -> AbstractContextManager[CallStore]:
    """A dry run creates no folder."""
    return folder.opened() if folder and folder.calls.exists() else closing(CallStore(":memory:"))
