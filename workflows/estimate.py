"""`decert build --dry-run`."""

from collections.abc import Collection
from contextlib import closing
from os import PathLike

from decert.building.estimate import Estimate
from decert.building.intake import Intake, take_in
from decert.building.work import Scope
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.source import Data
from decert.folders.call_store import CallStore
from decert.folders.run import RunFolder
from decert.programs.audit import Audit
from decert.programs.estimate.guesses import Guesses
from decert.programs.estimate.rehearsal import Rehearsal
from decert.workflows.spending import DRY_RUN_ROWS, store_to_rehearse


def estimate(
    data: Data,
    out: str | PathLike[str] | None = None,
    config: Config | None = None,
    *,
    exhaustive: bool = False,
    sample_more: bool = False,
    limit: int | None = None,
    split: str | None = None,
    held_out: Collection[str] = (),
) -> Estimate:
    """The calls, tokens and dollars that `build` would still need with these arguments. It makes no call, needs no
    key, and creates no folder."""
    scope, folder = Scope(exhaustive=exhaustive, sample_more=sample_more), None if out is None else RunFolder(out)
    with (
        take_in(data, config or load_config(), scope, split, limit, held_out) as intake,
        store_to_rehearse(folder) as store,
    ):
        return rehearse_build(intake, store, folder, DRY_RUN_ROWS)


def rehearse_build(intake: Intake, store: CallStore, folder: RunFolder | None, most: int) -> Estimate:
    with closing(Rehearsal.of_a_run(store, intake.needs, folder, most)) as rehearsal:
        audit = Audit(intake.config, rehearsal)
        for work in intake.pools(rehearsal.drawn):
            rehearsal.take(Guesses(work.pool, work), audit.complete(work))
    return rehearsal.estimate(len(intake.needs))
