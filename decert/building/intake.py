"""Reads and checks every row before anything is spent, then hands out the pools to build."""

from collections import Counter
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import TypeAdapter

from decert.building.plan import roles_needed
from decert.building.work import Scope, Work
from decert.certificate.form import Certificate
from decert.certificate.parser import Invalid
from decert.certificate.policy import Policy
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.data.checks import check_labels
from decert.data.pool import Pool
from decert.data.reader import Reader
from decert.data.sifting import Entry, check_limit, refuse_one_sided, sift
from decert.data.source import Data, source_name
from decert.data.spool import Spool, spooling
from decert.data.stamps import without_stale_labels
from decert.records import FieldError
from decert.terminal import Terminal

# A pool, its domain and its certificates, which are quicker to load than to parse again.
Spooled = tuple[Pool, str, list[Certificate | Invalid]]
_SPOOLED = TypeAdapter(Spooled)
_MAKERS: dict[str, RoleName] = {"issues": "analyzer", "support": "verifier", "matches": "matcher"}


@dataclass(frozen=True)
class Intake:
    """`needs` has the number of each row to build, with the roles that it may call."""

    needs: dict[int, frozenset[RoleName]]
    dropped: Counter[str]
    config: Config
    scope: Scope
    spool: Spool[Spooled]

    @property
    def roles(self) -> set[RoleName]:
        return {role for roles in self.needs.values() for role in roles}

    def pools(self, rows: Container[int] | None = None) -> Iterator[Work]:
        """All of them, or those of `rows`. Each call starts afresh."""
        for pool, domain, certificates in self.spool.rows(self.needs if rows is None else rows):
            yield Work(pool, domain, self.config, self.scope, certificates)


@contextmanager
def take_in(
    data: Data,
    config: Config,
    scope: Scope,
    split: str | None,
    limit: int | None,
    held_out: Collection[str] = (),
    terminal: Terminal | None = None,
) -> Iterator[Intake]:
    """`held_out` has the keys of the prompts that are kept for a test."""
    check_limit(limit)
    entries: list[Entry] = []
    needs: list[frozenset[RoleName]] = []
    kept_back, reader = Counter[str](), Reader(data, split, config.data, terminal)
    with spooling(_SPOOLED) as spool:
        for work in reader.checked(lambda row: _to_build(row.pool, config, scope)):
            if held_out and work.pool.prompt_key() in held_out:
                kept_back["held_out"] += 1
                continue
            entries.append(Entry.of(len(entries), work.pool, work.domain))
            needs.append(frozenset(roles_needed(work)))
            spool.add((work.pool, work.domain, work.certificates))
        refuse_one_sided(entries, source_name(data))
        kept, dropped = sift(entries, limit, config.seed)
        yield Intake(
            {row: needs[row] for row in sorted(kept)}, dropped + kept_back + reader.skipped, config, scope, spool
        )


def current(pool: Pool, policy: Policy, config: Config) -> Pool:
    return without_stale_labels(pool, policy, partial(_still_has_the_role, config))


def checked(pool: Pool, domain: str, config: Config, scope: Scope) -> Work:
    """In hash order, and without stale labels. Raises if the other labels do not fit."""
    policy = config.known_policies[domain]
    work = Work(current(pool, policy, config).in_hash_order(), domain, config, scope)
    check_labels(work.pool, work.certificates, policy)
    return work


def _to_build(pool: Pool, config: Config, scope: Scope) -> Work:
    if pool.winner is None:
        raise FieldError(["winner"], "is missing. A build needs A, B or tie.")
    if any(each.swapped for each in pool.judgments or ()):
        raise FieldError(["judgments"], "one is swapped, and a build needs them all in the row's own order")
    return checked(pool, config.domain_named(pool.domain), config, scope)


def _still_has_the_role(config: Config, kind: str, model: str) -> bool:
    now = config.maker(_MAKERS[kind])
    if model != now and not config.names_models:  # a forgotten -c would send private text to the hosted default
        raise FieldError(
            [f"{kind}_by"],
            f"{model} made these labels. Give the config that this file was built with, "
            f"or --preset {config.preset} to have {now} make them again.",
        )
    return model == now
