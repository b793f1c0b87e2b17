"""`decert build --dry-run`, and the question that comes before a costly build."""

from contextlib import AbstractContextManager, closing
from os import PathLike

from decert.building.estimate import Estimate
from decert.building.intake import Intake, take_in
from decert.building.work import Scope
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.source import Data
from decert.errors import DecertError, InputError
from decert.folders.batches import BatchFolder
from decert.folders.call_store import CallStore
from decert.folders.run import RunFolder
from decert.programs.estimate.rehearsal import rehearse
from decert.programs.gateway.cast import cast_of
from decert.terminal import Terminal
from decert.workflows.wording import describe_estimate, estimated_total

_ASKS_ABOVE_USD = 20
_ASKS_ABOVE_UNPRICED_TOKENS = 10_000_000  # of a hosted model: $20 at a middling price
# The pools that are rehearsed: for a dry run, and for the check before every paid build.
_POOLS, _POOLS_IN_PASSING = 400, 64


def estimate(
    data: Data,
    out: str | PathLike[str] | None = None,
    config: Config | None = None,
    *,
    exhaustive: bool = False,
    sample_more: bool = False,
    limit: int | None = None,
    split: str | None = None,
) -> Estimate:
    """The calls, tokens and dollars that `build` would still need with these arguments. It makes no call, needs no
    key, and creates no folder."""
    scope = Scope(exhaustive=exhaustive, sample_more=sample_more)
    with take_in(data, config or load_config(), scope, split, limit) as intake, _store_of(out) as store:
        return rehearse(intake, store, () if out is None else BatchFolder(RunFolder(out).batches), _POOLS)


def confirm_cost(intake: Intake, folder: RunFolder, store: CallStore, terminal: Terminal) -> None:
    cast = cast_of(intake.config, intake.roles)
    if all(settings.is_free for _, settings in cast):
        return
    found = rehearse(intake, store, BatchFolder(folder.batches), _POOLS_IN_PASSING)
    if _ASKS_ABOVE_USD / 2 < found.usd < _ASKS_ABOVE_USD * 2:  # near the line, it must agree with a dry run
        found = rehearse(intake, store, BatchFolder(folder.batches), _POOLS)
    unpriced = {role for role, each in cast if each.model in found.unpriced and not (each.is_free or each.address)}
    tokens = sum(used.input_tokens + used.output_tokens for role, used in found.usage.items() if role in unpriced)
    if found.usd <= _ASKS_ABOVE_USD and tokens <= _ASKS_ABOVE_UNPRICED_TOKENS:
        return
    answer = terminal.confirms(f"{describe_estimate(found)}\nGo on?")
    if answer is None:
        raise InputError(
            f"This build would cost {estimated_total(found)}, and nobody is here to ask. Give --yes to go on, or "
            "--max-cost to stop at a sum (in Python, yes=True or max_cost)."
        )
    if not answer:
        raise DecertError("The build was declined, and no call was made.")


def _store_of(out: str | PathLike[str] | None) -> AbstractContextManager[CallStore]:
    if out is not None and RunFolder(out).calls.exists():
        return RunFolder(out).opened()
    return closing(CallStore(":memory:"))
