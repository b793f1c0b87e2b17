"""Which judgments could still change a pool's selection, given the bounds on their quality."""

from typing import NamedTuple

from decert.building.work import Work
from decert.certificate.assessment import may_conflict
from decert.certificate.scores import PLACES, Interval
from decert.records import digest


class Contenders(NamedTuple):
    """Judgments by index, the likeliest first: those that may turn out invalid, the best, or the rejected one."""

    invalid: list[int]
    best: list[int]
    worst: list[int]


def contenders(work: Work) -> Contenders:
    quality = {index: found.quality for index, found in work.valid.items()}
    right = [index for index in quality if work.is_right(index)]
    wrong = [index for index in quality if index not in right]
    if not right:
        return Contenders([], [], [])
    known = {index: each.exact is not None for index, each in quality.items()}
    bounds = {index: Interval(round(low, PLACES), round(high, PLACES)) for index, (low, high) in quality.items()}

    def ranked(indices: list[int], sign: int) -> list[int]:
        return sorted(indices, key=lambda i: (sign * bounds[i].high, digest(work.config.seed, work.judgments[i].text)))

    to_beat = max((bounds[index].high for index in right if known[index]), default=-1)
    best = [index for index in right if bounds[index].high > to_beat]
    to_undercut = min((bounds[index].low for index in wrong or right if known[index]), default=2)
    worst = [index for index in wrong or right if bounds[index].low < to_undercut]
    if not wrong:
        selection, top = work.config.selection, max(quality[index].high for index in right)
        gaps = {index: round(top - quality[index].low, PLACES) for index in worst}
        worst = [index for index, gap in gaps.items() if selection.rationale_pairs and gap > selection.delta]
    parsed = work.parsed
    doubtful = [index for index in bounds if work.judgments[index].support is None and may_conflict(parsed[index])]
    return Contenders(ranked(doubtful, -1), ranked(best, -1), ranked(worst, 1))


def is_settled(work: Work) -> bool:
    """Whether no label that is missing could change the kind of the selection, or its qualities."""
    return work.pool.issues is not None and not any(contenders(work))
