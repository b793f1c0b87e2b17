"""The train, validation and test items of an optimisation."""

from collections.abc import Collection
from typing import get_args

from decert.errors import InputError
from decert.evaluation.intervals import LEAST_PAIRED_PROMPTS
from decert.evaluation.labelled.item import Item
from decert.evaluation.labelled.reader import Labelled, Part, part_of

_LEAST_PROMPTS: dict[Part, int] = {"train": 2, "validation": 2, "test": LEAST_PAIRED_PROMPTS}


def split(labelled: Labelled, seed: int, seen: Collection[str]) -> dict[Part, list[Item]]:
    """Disjoint by prompt. What shaped the current program is never tested on, whatever seed it was made with."""
    if any(item.is_benchmark for item in labelled.items):
        raise InputError(f"{labelled.name}: holds HelpSteer3-Atomic's test rows, on which no prompt may be tuned")
    tainted = {item.key for item in labelled.items if item.prompt_key in seen}
    parts: dict[Part, list[Item]] = {part: [] for part in get_args(Part)}
    for item in labelled.items:
        part = part_of(item, seed)
        parts["train" if part == "test" and item.key in tainted else part].append(item)
    sizes = prompts_in(parts)
    if any(sizes[part] < least for part, least in _LEAST_PROMPTS.items()):
        has, needs = (", ".join(f"{each[part]} {part}" for part in parts) for each in (sizes, _LEAST_PROMPTS))
        raise InputError(f"{labelled.name}: has too few prompts. They split into {has}, and the least is {needs}.")
    return parts


def prompts_in(parts: dict[Part, list[Item]]) -> dict[Part, int]:
    return {part: len({item.key for item in items}) for part, items in parts.items()}
