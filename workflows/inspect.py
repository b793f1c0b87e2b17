"""`decert inspect`: the rows as they were understood."""

from collections.abc import Iterator

from decert.building.intake import take_in
from decert.building.work import Scope
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.data.source import Data
from decert.terminal import Terminal
from decert.workflows.wording import listed


def inspect(
    data: Data, config: Config | None = None, *, limit: int | None = None, split: str | None = None, quiet: bool = False
) -> Iterator[Pool]:
    """The rows that a build would take, in the native form and with their responses in the source's order."""
    with take_in(data, config or load_config(), Scope(), split, limit) as intake:
        dropped = f" Dropped: {listed(intake.dropped)}." if intake.dropped else ""
        Terminal(quiet).say(f"{len(intake.needs):,} rows.{dropped}")
        for work in intake.pools():
            yield work.pool.exchanged() if work.pool.swapped and not work.pool.brings_work else work.pool
