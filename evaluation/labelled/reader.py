"""The one reader of labelled data, and its split into three parts."""

import heapq
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Literal, get_args

from decert.certificate.policy import BUILT_IN_POLICIES, Policy
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.data.downloads import HELPSTEER3
from decert.data.faults import Faults
from decert.data.files import json_lines
from decert.data.mapping import known_names, mapped
from decert.data.reader import reading_for
from decert.data.reading import Reading
from decert.data.sifting import check_limit
from decert.data.source import SAMPLE, Data, is_on_the_hub, source_name, source_rows
from decert.data.tables import Cells
from decert.errors import InputError
from decert.evaluation.labelled import sources
from decert.evaluation.labelled.item import Item
from decert.evaluation.labelled.own import PolicyOf, own_item
from decert.evaluation.labelled.public import public_item
from decert.evaluation.labelled.sheet_reader import sheet_rows
from decert.records import digest, located
from decert.terminal import Terminal

Part = Literal["train", "validation", "test"]

_PARTS: tuple[Part, ...] = ("train",) * 4 + ("validation",) * 2 + ("test",) * 4


@dataclass(frozen=True)
class Labelled:
    """`left_out` counts rows by the reason."""

    name: str
    items: list[Item]
    left_out: Counter[str]

    @property
    def labelled_by(self) -> str:
        return "; ".join(dict.fromkeys(item.labelled_by for item in self.items))


def part_of(item: Item, seed: int) -> Part:
    """By the prompt alone, so that no row changes sides when labels are added."""
    return _PARTS[int(digest("part", seed, item.key), 16) % len(_PARTS)]


def read_labelled(
    data: Data | None,
    config: Config,
    roles: Collection[RoleName],
    limit: int,
    *,
    part: str | None = None,
    seen: Collection[str] = (),
    terminal: Terminal | None = None,
) -> Labelled:
    """A seeded `limit` of the rows that serve one of the roles. None is the bundled sample. Prompts that are `seen`
    are left out."""
    check_limit(limit)
    if part not in (None, *get_args(Part)):
        raise InputError(f"part: should be {', '.join(get_args(Part))}, and is {part!r}")
    name, left_out = "the bundled sample" if data is None else source_name(data), Counter[str]()

    def wanted(items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            reasons = {
                "without_labels": not any(map(item.serves, roles)),
                "in_another_part": part not in (None, part_of(item, config.seed)),
                "seen_by_a_program": item.prompt_key in seen,
            }
            if reason := next((reason for reason, holds in reasons.items() if holds), None):
                left_out[reason] += 1
            else:
                left_out["beyond_limit"] += 1
                yield item

    public, faults = _public_name(data), Faults(name, config.data.skip_bad_rows, terminal)
    source = _public_items(public, config, left_out) if public else _own_items(data, config, name, faults)
    items = heapq.nsmallest(limit, wanted(source), key=lambda item: digest(config.seed, item.key))
    if not items:
        raise InputError(_why_none(name, roles, left_out))
    left_out["beyond_limit"] -= len(items)
    return Labelled(name, items, left_out + faults.skipped)


def _public_items(name: str, config: Config, left_out: Counter[str]) -> Iterator[Item]:
    """The user cannot mend a row of someone else's set, so a bad one is counted."""

    def readable(rows: Iterable[tuple[str, Any]]) -> Iterator[Item]:
        for place, row in rows:
            try:
                yield _item(place, row, config.policy_for, name)
            except InputError:
                left_out["unreadable"] += 1

    reserved = {item.prompt_key for item in readable(sources.benchmark_rows(name))}
    for item in readable(sources.named_rows(name)):
        if item.prompt_key in reserved:
            left_out["in_a_benchmark"] += 1
        else:
            yield item


def _own_items(data: Data | None, config: Config, name: str, faults: Faults) -> Iterator[Item]:
    policy_of, labelled_by = config.policy_for, f"whoever labelled {name}"
    if data is None:
        rows, policy_of, labelled_by = json_lines(SAMPLE), _built_in_policy, "a model"
    else:
        rows = _mapped_rows(data, reading_for(data, config.data), faults)
    groups: dict[str, str] = {}
    for place, row in rows:
        try:
            item = _item(place, row, policy_of, labelled_by)
            if groups.setdefault(item.prompt_key, item.key) != item.key:
                raise InputError(f"{place}: group: differs from that of an earlier row with the same prompt")
        except InputError as error:
            faults.note(error)
            continue
        # A forgotten -c would send private text to the hosted default.
        if not config.names_models and (others := item.audited_by - {config.maker(role) for role in AUDITORS}):
            raise InputError(
                f"{place}: was audited by {min(others)}. Give the config of that run, or --preset {config.preset} to "
                f"send it to {config.verifier.host}."
            )
        yield item
    faults.settle(is_empty=not groups)


def _item(place: str, row: Mapping[str, Any], policy_of: PolicyOf, labelled_by: str) -> Item:
    with located(place):
        return public_item(row, policy_of) or own_item(row, policy_of, labelled_by)


def _public_name(data: Data | None) -> str | None:
    if not isinstance(data, str) or Path(data).expanduser().exists():
        return None
    name = "helpsteer3" if data.lower() == HELPSTEER3.lower() else data.lower()
    if name not in sources.NAMES and not Path(data).suffix and not is_on_the_hub(data):
        raise InputError(f"{data}: is no file, and no public set. Those are {', '.join(sources.NAMES)}.")
    return name if name in sources.NAMES else None


def _mapped_rows(data: Data, reading: Reading, faults: Faults) -> Iterator[tuple[str, Any]]:
    rows = source_rows(data, known=known_names(reading), on_bad=faults.note)
    if not (first := next(rows, None)):
        return
    if isinstance(first[1], Cells) and {"pair", "item"} <= first[1].keys():
        yield from sheet_rows(chain([first], rows))
        return
    for place, row in chain([first], rows):
        try:
            with located(place):
                yield place, mapped(row, reading)
        except InputError as error:
            faults.note(error)


def _built_in_policy(domain: str | None) -> Policy:
    return BUILT_IN_POLICIES[str(domain)]


def _why_none(name: str, roles: Collection[RoleName], left_out: Counter[str]) -> str:
    if left_out.keys() == {"without_labels"}:
        return (
            f"{name}: no row has labels for the {' or '.join(roles)}. A run's own labels count only once they are "
            "corrected, or marked as checked in a sheet from `decert check --export`."
        )
    reasons = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in left_out.items())
    return f"{name}: no row is left ({reasons})"
