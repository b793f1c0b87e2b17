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
from decert.folders.call_store import CallStore
from decert.folders.run import RunFolder
from decert.programs.estimate.rehearsal import rehearse
from decert.programs.gateway.cast import cast_of
from decert.terminal import Terminal, dollars
from decert.workflows.wording import describe_estimate

_ASKS_ABOVE_USD = 20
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
        return rehearse(intake, store, _POOLS)


def confirm_cost(intake: Intake, store: CallStore, terminal: Terminal) -> None:
    if all(settings.is_free for _, settings in cast_of(intake.config, intake.roles)):
        return
    found = rehearse(intake, store, _POOLS_IN_PASSING)
    if _ASKS_ABOVE_USD / 2 < found.usd < _ASKS_ABOVE_USD * 2:  # near the line, it must agree with a dry run
        found = rehearse(intake, store, _POOLS)
    if found.usd <= _ASKS_ABOVE_USD:
        return
    answer = terminal.confirms(f"{describe_estimate(found)}\nGo on?")
    if answer is None:
        raise InputError(
            f"This build would cost about {dollars(found.usd)}, and nobody is here to ask. Give --yes to go on, or "
            "--max-cost to stop at a sum (in Python, yes=True or max_cost)."
        )
    if not answer:
        raise DecertError("The build was declined, and no call was made.")


def _store_of(out: str | PathLike[str] | None) -> AbstractContextManager[CallStore]:
    if out is not None and RunFolder(out).calls.exists():
        return RunFolder(out).opened()
    return closing(CallStore(":memory:"))
