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
    """The rows that a build would take, in the native form and with their responses in the source's order. Rows with no
    winner are among them, since `judge` and `audit` take those."""
    terminal, unlabelled = Terminal(quiet), 0
    with take_in(data, config or load_config(), Scope(), split, limit, terminal=terminal, to_build=False) as intake:
        dropped = f" Dropped: {listed(intake.dropped)}." if intake.dropped else ""
        terminal.say(f"{len(intake.needs):,} rows.{dropped}")
        for work in intake.pools():
            unlabelled += work.pool.winner is None
            yield work.pool.exchanged() if work.pool.swapped and not work.pool.brings_work else work.pool
    if unlabelled:
        terminal.say(
            f"{unlabelled:,} rows have no winner, which build and eval need. --column winner=NAME names its column."
        )
