"""`decert inspect`: the rows as they were understood."""

from collections.abc import Iterator

from pydantic import TypeAdapter

from decert.building.intake import checked
from decert.building.work import Scope, Work
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.data.reader import Reader, Row
from decert.data.recorded import is_recorded, judgments_in
from decert.data.sifting import Entry, check_limit, sift
from decert.data.source import Data
from decert.data.spool import spooling
from decert.terminal import Terminal
from decert.workflows.wording.parts import counted, listed

_POOL = TypeAdapter(Pool)


def inspect(
    data: Data, config: Config | None = None, *, limit: int | None = None, split: str | None = None, quiet: bool = False
) -> Iterator[Pool]:
    """The rows that a build would take, in the native form and with their responses in the source's order. Rows with no
    winner are among them, since `judge` and `audit` take those."""
    config, terminal, entries = config or load_config(), Terminal(quiet), list[Entry]()
    check_limit(limit)
    reader = Reader(data, split, config.data, terminal)
    with spooling(_POOL) as spool:
        for work in reader.checked(lambda row: _understood(row, config)):
            entries.append(Entry.of(len(entries), pool := work.pool, work.domain))
            spool.add(pool.exchanged() if pool.swapped and not pool.brings_work else pool)
        kept, dropped = sift(entries, limit, config.seed)
        dropped += reader.skipped
        terminal.say(f"{counted(len(kept), 'row')}." + (f" Dropped: {listed(dropped)}." if dropped else ""))
        yield from spool.rows(kept)
    if unlabelled := sum(entries[row].winner is None for row in kept):
        terminal.say(
            f"No winner in {counted(unlabelled, 'row')}, and build and eval need one. --column winner=NAME names it."
        )


def _understood(row: Row, config: Config) -> Work:
    has_text = is_recorded(row.source) or "rationale" in row.source
    pool = row.pool.model_copy(update={"judgments": judgments_in(row)}) if has_text else row.pool
    is_prose = pool.judgments and not any(each.is_certificate for each in pool.judgments)
    domain = config.domain_named(None if is_prose else pool.domain)  # prose needs no policy
    return checked(pool, domain, config, Scope())
