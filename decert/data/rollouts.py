"""The rollout files of the paper's authors, joined to the HelpSteer3 pairs that they judge."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from decert.data.downloads import HELPSTEER3, pair_set_named
from decert.data.lines import OnBad, Rows
from decert.data.mapping import mapped
from decert.data.pool import Judgment
from decert.data.reading import Reading
from decert.data.shapes import to_pool
from decert.data.source import source_rows
from decert.errors import InputError
from decert.records import Foreign, located

_WORD = re.compile(r"\w{4,}")
_SAMPLED_PAIRS = 200


class _Rollout(Foreign):
    example_id: str = Field(pattern=r"^[\w-]+:\d{1,9}$")
    model: str | None = None
    generation: str
    finish_reason: str | None = None


def is_rollout(row: object) -> bool:
    return isinstance(row, Mapping) and {"example_id", "generation"} <= row.keys()


def joined(rows: Rows, reading: Reading, on_bad: OnBad) -> Rows:
    """A native row for each pair, with its responses as the judge saw them."""
    places: dict[str, str] = {}
    judgments: dict[str, list[Judgment]] = defaultdict(list)
    for place, row in rows:
        try:
            with located(place):
                read = _Rollout.model_validate(row)
        except InputError as error:
            on_bad(error)
            continue
        places.setdefault(read.example_id, place)
        judgments[read.example_id].append(
            Judgment(model=read.model, text=read.generation, finish_reason=read.finish_reason)
        )
    splits, source = {name.partition(":")[0] for name in places}, reading.pairs or HELPSTEER3
    if len(splits) > 1 and not pair_set_named(source):
        raise InputError(f"{source}: is one file, and the rollouts are of the splits {' and '.join(sorted(splits))}")
    for split in sorted(splits):
        lines = {name: int(name.partition(":")[2]) for name in places if name.startswith(f"{split}:")}
        wanted, pairs, count = {line - first for line in lines.values() for first in (0, 1)}, {}, 0
        for count, found in enumerate(source_rows(source, split if pair_set_named(source) else None), start=1):
            if count - 1 in wanted:
                pairs[count - 1] = found
        first = _first_line(lines, count, judgments, pairs) if reading.first_line is None else reading.first_line
        for name, line in lines.items():
            if line - first not in pairs:
                on_bad(InputError(f"{places[name]}: example_id: {source} has {count:,} rows, and no line {line}"))
                continue
            with located(pairs[line - first][0]):
                pool = to_pool(mapped(pairs[line - first][1], reading))
            shown = pool.exchanged() if hashlib.sha1(name.encode()).digest()[0] % 2 else pool
            yield places[name], shown.model_copy(update={"id": name, "judgments": judgments.pop(name)}).model_dump()


def _first_line(
    lines: Mapping[str, int], count: int, judgments: Mapping[str, list[Judgment]], pairs: Mapping[int, tuple[str, Any]]
) -> int:
    """An id does not say whether lines count from 0 or from 1. Its range may, or else the words that a judge quotes."""
    if min(lines.values()) == 0 or max(lines.values()) >= count:
        return int(min(lines.values()) > 0)
    votes: Counter[int] = Counter()
    for name, line in list(lines.items())[:_SAMPLED_PAIRS]:
        said = set(_WORD.findall(" ".join(each.text for each in judgments[name])))
        words = [set(_WORD.findall(str(pairs[line - first][1]))) for first in (0, 1)]
        from_zero, from_one = (len(said & each) / len(said | each) for each in words)
        votes[int(from_one > from_zero)] += from_one != from_zero
    if max(votes[0], votes[1]) < 4 * min(votes[0], votes[1]) + 5:
        raise InputError("The rollouts do not show whether their lines count from 0 or from 1. Set data.first_line.")
    return int(votes[1] > votes[0])
