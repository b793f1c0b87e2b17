"""Reads and checks every row of an audit before anything is spent."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from decert.auditing.dossier import Dossier
from decert.certificate.form import Argument
from decert.certificate.parser import Invalid
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.data.reader import Reader, Row
from decert.data.recorded import judgments_in
from decert.data.sifting import check_limit, drawn
from decert.data.source import Data
from decert.data.spool import Spool, spooling
from decert.records import FieldError
from decert.terminal import Terminal

# A pool and its arguments, which are quicker to load than to parse again.
_Spooled = tuple[Pool, list[Argument | Invalid | None]]
_POOL = TypeAdapter(_Spooled)


class _Listed(NamedTuple):
    row: int
    content: str
    domain: str
    roles: frozenset[RoleName]


@dataclass(frozen=True)
class Caseload:
    """`needs` has the number of each row to audit, with the roles that it may call."""

    needs: dict[int, frozenset[RoleName]]
    dropped: Counter[str]
    config: Config
    spool: Spool[_Spooled]

    @property
    def roles(self) -> set[RoleName]:
        return {role for roles in self.needs.values() for role in roles}

    def dossiers(self, rows: Container[int] | None = None) -> Iterator[Dossier]:
        return (
            Dossier(pool, self.config, parsed) for pool, parsed in self.spool.rows(self.needs if rows is None else rows)
        )


@contextmanager
def take_in(
    data: Data, config: Config, split: str | None, limit: int | None, terminal: Terminal | None = None
) -> Iterator[Caseload]:
    check_limit(limit)
    reader, listed = Reader(data, split, config.data, terminal), list[_Listed]()
    with spooling(_POOL) as spool:
        for dossier in reader.checked(lambda row: _dossier(row, config)):
            listed.append(
                _Listed(len(listed), dossier.pool.content_key(), dossier.domain, frozenset(dossier.roles_needed))
            )
            spool.add((dossier.pool, [entry.argument for entry in dossier.entries]))
        kept = sorted(drawn(listed, limit, config.seed))
        dropped = reader.skipped + Counter(beyond_limit=len(listed) - len(kept))
        yield Caseload({each.row: each.roles for each in kept}, dropped, config, spool)


def _dossier(row: Row, config: Config) -> Dossier:
    if not (judgments := judgments_in(row)) and row.pool.judgments is None:
        raise FieldError(
            ["rationale"],
            "is missing. An audit needs the judge's text, as `rationale` or `judgments`. Name your own column with "
            f"--column rationale=NAME. This row has: {', '.join(row.source)[:200]}",
        )
    return Dossier(row.pool.model_copy(update={"judgments": judgments}), config)
