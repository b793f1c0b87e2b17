"""Reads and checks every row before anything is spent, then hands out the pools to build."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile, gettempdir
from typing import IO

from pydantic import TypeAdapter

from decert.building.plan import roles_needed
from decert.building.work import Scope, Work
from decert.certificate.form import Certificate
from decert.certificate.parser import Invalid
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.data.checks import check_labels
from decert.data.pool import Pool
from decert.data.reader import read_pools
from decert.data.sifting import Entry, sift
from decert.data.source import Data, source_name
from decert.data.stamps import without_stale_labels
from decert.errors import InputError
from decert.folders.files import needing_space
from decert.records import FieldError, located

# A pool, its domain and its certificates, which are quicker to load than to parse again.
_SPOOLED = TypeAdapter(tuple[Pool, str, list[Certificate | Invalid]])
_MAKERS: dict[str, RoleName] = {"issues": "analyzer", "support": "verifier", "matches": "matcher"}


@dataclass(frozen=True)
class Intake:
    """`needs` has the number of each row to build, with the roles that it may call."""

    needs: dict[int, frozenset[RoleName]]
    dropped: Counter[str]
    config: Config
    scope: Scope
    spool: IO[bytes]

    @property
    def roles(self) -> set[RoleName]:
        return {role for roles in self.needs.values() for role in roles}

    def pools(self, rows: Container[int] | None = None) -> Iterator[Work]:
        """All of them, or those of `rows`. Each call starts afresh."""
        self.spool.seek(0)
        for row, line in enumerate(self.spool):
            if row in (self.needs if rows is None else rows):
                pool, domain, certificates = _SPOOLED.validate_json(line)
                yield Work(pool, domain, self.config, self.scope, certificates)


@contextmanager
def take_in(data: Data, config: Config, scope: Scope, split: str | None, limit: int | None) -> Iterator[Intake]:
    if limit is not None and limit < 1:
        raise InputError(f"limit: should be 1 or more, and is {limit}")
    entries: list[Entry] = []
    needs: list[frozenset[RoleName]] = []
    # Checked rows wait on disk: memory stays flat, and the source may be a pipe, or change during a long run.
    with needing_space(gettempdir()), TemporaryFile() as spool:
        for row, (place, pool) in enumerate(read_pools(data, split)):
            with located(place):
                work = _checked(pool, config, scope)
            entries.append(Entry.of(row, work.pool, work.domain))
            needs.append(frozenset(roles_needed(work)))
            spool.write(_SPOOLED.dump_json((work.pool, work.domain, work.certificates), exclude_defaults=True) + b"\n")
        spool.flush()
        kept, dropped = sift(entries, limit, config.seed, source_name(data))
        yield Intake({row: needs[row] for row in sorted(kept)}, dropped, config, scope, spool)


def _checked(pool: Pool, config: Config, scope: Scope) -> Work:
    if pool.winner is None:
        raise FieldError(["winner"], "is missing. A build needs A, B or tie.")
    domain = config.domain_named(pool.domain)
    policy = config.known_policies[domain]
    pool = without_stale_labels(pool, policy, partial(_still_has_the_role, config))
    work = Work(pool.in_hash_order(), domain, config, scope)
    check_labels(work.pool, work.certificates, policy)
    return work


def _still_has_the_role(config: Config, kind: str, model: str) -> bool:
    now = config.maker(_MAKERS[kind])
    if model != now and not config.names_models:  # a forgotten -c would send private text to the hosted default
        raise FieldError(
            [f"{kind}_by"],
            f"{model} made these labels. Give the config that this file was built with, "
            f"or --preset {config.preset} to have {now} make them again.",
        )
    return model == now
