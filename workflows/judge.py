"""`decert judge`: a verdict with its certificate for each pair of a file."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from decert.building.estimate import Estimate
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.files import json_lines
from decert.data.pool import Pool
from decert.data.reader import Reader
from decert.data.source import Data
from decert.data.spool import Spool, spooling
from decert.errors import InputError, NotAsked
from decert.folders.call_store import CallStore
from decert.folders.files import writing
from decert.folders.summary import Failure, Usage
from decert.folders.workshop import Workshop
from decert.programs.estimate.guesses import Guesses
from decert.programs.estimate.rehearsal import Rehearsal
from decert.programs.gateway.cast import check_access
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.programs.judging.bench import Bench, Court
from decert.programs.judging.juror import Opinion
from decert.programs.judging.ruling import Ruling, rule
from decert.programs.judging.seat import JudgeName
from decert.programs.stream import in_order
from decert.records import Record
from decert.terminal import Terminal
from decert.workflows.spending import DRY_RUN_ROWS, confirm_cost, store_to_rehearse

_POOL = TypeAdapter(Pool)


class JudgingSummary(Record):
    """It is `complete` if no call failed."""

    complete: bool
    statuses: Mapping[str, int]
    orders_disagree: int
    failures: list[Failure]
    usage: dict[str, Usage]


def judge_file(
    data: Data,
    out: str | PathLike[str],
    judge: JudgeName = None,
    config: Config | None = None,
    *,
    split: str | None = None,
    max_cost: float | None = None,
    yes: bool = False,
    quiet: bool = False,
    **options: Any,
) -> JudgingSummary:
    """Writes a ruling for each row of `data` to the JSON Lines file `out`. `options` are those of `Judge`. Every reply
    is kept in a folder beside `out`, so running it again resumes."""
    court, path, terminal = Court.of(judge, config or load_config(), **options), Path(out).expanduser(), Terminal(quiet)
    check_cap(max_cost)
    _refuse_other_file(path)
    folder = Workshop.beside(path)
    check_access(court.cast, folder)
    statuses, failures, disagreements = Counter[str](), [], 0
    with _spooled(data, split, court, terminal) as (spool, rows), folder.opened() as store:
        if max_cost is None and not yes:
            confirm_cost(partial(_rehearse, court, spool, rows, store), court.cast, terminal)
        with (
            closing(Gateway(court.cast, store, terminal, max_cost)) as gateway,
            writing(path) as draft,
            terminal.progress("Pairs", len(rows), note=gateway.ledger) as advance,
        ):
            for ruling in in_order(spool.rows(rows), partial(_ruling, Bench(court, gateway)), gateway, advance):
                draft.add(ruling.model_dump_json())
                statuses[ruling.status] += 1
                disagreements += {ruling.original_verdict, ruling.swapped_verdict} == {"A", "B"}
                if ruling.status == "failed":
                    failures.append(Failure(id=ruling.id, reason=str(ruling.reason)))
        counts: dict[str, Any] = {"statuses": statuses, "orders_disagree": disagreements, "failures": failures}
        return JudgingSummary(complete=not failures, **counts, usage=store.usage())


def estimate_judging(
    data: Data,
    out: str | PathLike[str] | None = None,
    judge: JudgeName = None,
    config: Config | None = None,
    *,
    split: str | None = None,
    **options: Any,
) -> Estimate:
    """What `judge_file` would still cost with these arguments. It makes no call."""
    court = Court.of(judge, config or load_config(), **options)
    folder = None if out is None else Workshop.beside(Path(out).expanduser())
    with _spooled(data, split, court) as (spool, rows), store_to_rehearse(folder) as store:
        return _rehearse(court, spool, rows, store, DRY_RUN_ROWS)


async def _ruling(bench: Bench, pool: Pool) -> Ruling:
    """At the cap, the rulings that were paid for are still written."""
    try:
        return await bench.ruling(pool)
    except NotAsked as reason:
        return rule(pool.id, [Opinion(swapped=False, failure=f"It was not asked: {reason}")])


@contextmanager
def _spooled(
    data: Data, split: str | None, court: Court, terminal: Terminal | None = None
) -> Iterator[tuple[Spool[Pool], range]]:
    with spooling(_POOL) as spool:
        count = 0
        for pool in Reader(data, split, court.seat.config.data, terminal).checked(court.pool_in):
            spool.add(pool)
            count += 1
        yield spool, range(count)


def _rehearse(court: Court, spool: Spool[Pool], rows: range, store: CallStore, most: int) -> Estimate:
    with closing(Rehearsal(store, rows, most)) as rehearsal:
        bench = Bench(court, rehearsal)
        for pool in spool.rows(rehearsal.drawn):
            rehearsal.take(Guesses(pool), bench.ruling(pool))
    return rehearsal.estimate(len(rows))


def _refuse_other_file(path: Path) -> None:
    with suppress(InputError, TypeError):
        if not path.exists() or "opinions" in next(json_lines(path), ("", ["opinions"]))[1]:
            return
    raise InputError(f"{path}: holds something other than verdicts, and would be replaced. Choose another name.")
