"""A verifier's and a matcher's labels against the true ones. A true "partial" is the least certain, and is not used."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from decert.certificate.labels import Match, Support, is_no, support_value
from decert.evaluation.intervals import Counts, share
from decert.evaluation.labelled.item import Review

false_no, false_yes = share("false no", "true yes"), share("false yes", "true no")
zeroed, doubted = share("zeroed", "not zeroed"), share("doubted", "not doubted")

_CELLS = {(True, True): "true yes", (True, False): "false no", (False, False): "true no", (False, True): "false yes"}
_UNSURE = 0.5


def balanced_accuracy(sums: Mapping[str, Any]) -> Any:
    return 1 - (false_no(sums) + false_yes(sums)) / 2


class Answer(NamedTuple):
    """Of one claim, or of an issue and a claim, or of an issue alone. Both count from 1."""

    issue: int | None
    claim: int | None
    truth: bool
    said: bool


class Agreement(NamedTuple):
    """`lowest` is the least that the role gave to a flawless review, and None for any other."""

    answers: list[Answer]
    lowest: float | None

    @property
    def counts(self) -> Counts:
        cells = Counter(_CELLS[answer.truth, answer.said] for answer in self.answers)
        if self.lowest is not None:
            cells.update(
                ["zeroed" if self.lowest == 0 else "not zeroed", "doubted" if is_no(self.lowest) else "not doubted"]
            )
        return {name: cells[name] for name in (*_CELLS.values(), "zeroed", "not zeroed", "doubted", "not doubted")}


def support_agreement(review: Review, said: Sequence[Support]) -> Agreement:
    truths = [support_value(label) for label in review.support or ()]
    answers = [
        Answer(None, number, truth > _UNSURE, not is_no(label))
        for number, (truth, label) in enumerate(zip(truths, said, strict=True), start=1)
        if truth != _UNSURE
    ]
    return Agreement(answers, min(map(support_value, said)) if min(truths) == 1 else None)


def match_agreement(review: Review, issues: int, said: Sequence[Match]) -> Agreement:
    met = {(match.issue, match.claim) for match in said if match.value}
    answers = list(_match_answers(review, issues, met))
    is_covering = len({answer.issue for answer in answers if answer.truth}) == issues
    return Agreement(answers, float(bool(met)) if is_covering else None)


def _match_answers(review: Review, issues: int, met: set[tuple[int, int]]) -> Iterator[Answer]:
    if review.matches is None:
        for issue, truth in enumerate(review.covered or (), start=1):
            yield Answer(issue, None, truth, any(issue == each for each, _ in met))
        return
    truths = {(match.issue, match.claim): match.value for match in sorted(review.matches, key=lambda m: m.value)}
    for pair in product(range(1, issues + 1), range(1, len(review.claims) + 1)):
        if truths.get(pair) != _UNSURE:
            yield Answer(*pair, truths.get(pair, 0) > _UNSURE, pair in met)
