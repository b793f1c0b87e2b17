"""The labelled pairs of an evaluation, all read and checked before anything is spent."""

from collections import Counter
from collections.abc import Collection, Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from decert.certificate.form import Side
from decert.certificate.labels import ReferenceIssue
from decert.config.settings import Config
from decert.data.checks import check_issues
from decert.data.downloads import TEST_SPLITS, pair_set_named
from decert.data.helpsteer3 import helpsteer3_reasons
from decert.data.pool import Placement, Pool
from decert.data.reader import Reader, Row
from decert.data.sifting import check_limit, drawn
from decert.data.source import Data, source_name
from decert.data.spool import Spool, spooling
from decert.data.stamps import is_a_persons
from decert.errors import InputError
from decert.records import FieldError, Foreign
from decert.terminal import Terminal


class Case(NamedTuple):
    """What the figures need of a pair, so that its text need not stay in memory. If it `leads_swapped`, the source has
    no order but chosen first, and a hash has made the exchanged order its first."""

    row: int
    id: str
    content: str
    group: str
    domain: str
    winner: Side
    leads_swapped: bool
    placement: Placement | None
    lead: int


class Material(NamedTuple):
    """`checklist` has the reasons that the data gives for its label."""

    pool: Pool
    checklist: list[ReferenceIssue]


class _Checklist(Foreign):
    checklist: list[str | ReferenceIssue] | None = None


_MATERIAL = TypeAdapter(Material)


@dataclass(frozen=True)
class Docket:
    """`ids` also has those of the rows that were left out. `overlap` counts, for each set of seen prompts, the pairs
    that it holds."""

    name: str
    cases: list[Case]
    ids: set[str]
    left_out: Counter[str]
    overlap: list[int]
    checklists: int
    spool: Spool[Material]

    def materials(self, rows: Container[int] | None = None) -> Iterator[Material]:
        return self.spool.rows({case.row for case in self.cases} if rows is None else rows)


@contextmanager
def docketed(
    data: Data,
    config: Config,
    judges: Sequence[Config],
    seen: Sequence[Collection[str]],
    *,
    split: str | None,
    limit: int | None,
    keep_overlap: bool,
    terminal: Terminal | None = None,
) -> Iterator[Docket]:
    """Each of `judges` needs a policy for every row. A prompt that any has `seen` is left out for all."""
    check_limit(limit)
    split = split or TEST_SPLITS.get(pair_set_named(data) or "")
    name = source_name(data) + (f" ({split})" if split else "")
    cases, ids, left_out, overlap, listed = list[Case](), set[str](), Counter[str](), [0] * len(seen), set[int]()
    reader = Reader(data, split, config.data, terminal)
    with spooling(_MATERIAL) as spool:
        for row, material in reader.checked(lambda row: (row, _checked(row, judges))):
            ids.add(str(row.pool.id))
            key = row.pool.prompt_key()
            if row.pool.winner not in ("A", "B"):
                left_out["tie"] += 1
                continue
            if seers := [index for index, keys in enumerate(seen) if key in keys]:
                overlap = [count + (index in seers) for index, count in enumerate(overlap)]
            if seers and not keep_overlap:
                left_out["overlap"] += 1
                continue
            listed |= {len(cases)} if material.checklist else set()
            cases.append(_case(len(cases), row.pool, row.pool.winner, key, config))
            spool.add(material)
        kept = sorted(drawn(cases, limit, config.seed))
        if not kept:
            counted = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
            advice = " --keep-overlap takes the pairs that a judge was trained on." if left_out["overlap"] else ""
            raise InputError(f"{name}: no pair is left ({counted}).{advice}")
        left_out["beyond_limit"] = len(cases) - len(kept)
        yield Docket(
            name, kept, ids, left_out + reader.skipped, overlap, sum(case.row in listed for case in kept), spool
        )


def _checked(row: Row, judges: Sequence[Config]) -> Material:
    pool = row.pool
    if pool.winner is None:
        raise FieldError(["winner"], "is missing. An evaluation needs A, B or tie.")
    for config in judges:
        check_issues(pool.issues or [], config.policy_for(pool.domain))
    return Material(pool.model_copy(update={"judgments": None}), checklist_of(row) if judges else [])


def checklist_of(row: Row) -> list[ReferenceIssue]:
    if "overall_preference" in row.source:
        return helpsteer3_reasons(row.source)[0]
    if listed := _Checklist.model_validate(row.source).checklist:
        return [ReferenceIssue(issue=item) if isinstance(item, str) else item for item in listed]
    is_labelled = is_a_persons(row.pool.issues, row.pool.issues_by)
    return [ReferenceIssue(**vars(issue)) for issue in row.pool.issues or () if is_labelled]


def _case(number: int, pool: Pool, winner: Side, prompt_key: str, config: Config) -> Case:
    group = pool.group_key() if pool.group else prompt_key
    domain, placement = config.category_of(pool), pool.in_benchmark
    leads_swapped = pool.unordered and pool.in_hash_order() is not pool
    return Case(number, str(pool.id), pool.content_key(), group, domain, winner, leads_swapped, placement, pool.lead)
