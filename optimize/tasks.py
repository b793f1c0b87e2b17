"""What each role is asked on labelled items, how its answer is scored, and what it is told of its mistakes."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from decert.certificate import scores
from decert.certificate.parser import Invalid, parse_certificate
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.errors import CallFailed, InputError
from decert.evaluation import issue_match
from decert.evaluation.auditors import agreement
from decert.evaluation.intervals import Counts, Statistic, share
from decert.evaluation.labelled.item import Item, Review
from decert.evaluation.labelled.reader import Part
from decert.programs import roles
from decert.programs.auditors import Auditors
from decert.signatures.adapter import Fields
from decert.signatures.verifier import by_claim

_ALL_RIGHT = "Nothing to correct."


class Case(NamedTuple):
    """One call. `inputs` are all that the role sees."""

    item: Item
    inputs: Fields
    review: Review | None = None

    def failure(self, error: CallFailed) -> CallFailed:
        return type(error)(f"{error} (in the row {self.item.name!r})")


class Mark(NamedTuple):
    """`score`, from 0 to 1, steers the optimiser. `counts` make the reported figure."""

    score: float
    counts: Counts
    feedback: str


class Task(ABC):
    """An answer that scores `exemplary` may serve as a demonstration. `scorer` has the matcher that is held fixed."""

    measure: ClassVar[str]
    statistic: Statistic
    exemplary: ClassVar[float]

    def __init__(self, config: Config, scorer: Auditors, parts: Mapping[Part, Sequence[Item]]) -> None:
        self._config, self._scorer = config, scorer

    @abstractmethod
    def cases(self, item: Item) -> Iterator[Case]: ...

    @abstractmethod
    async def mark(self, case: Case, answer: Any) -> Mark: ...


class AnalyzerTask(Task):
    measure, statistic, exemplary = "F1", staticmethod(issue_match.f1), 0.5

    def cases(self, item: Item) -> Iterator[Case]:
        yield Case(item, roles.pair_inputs(item.pool, item.policy))

    async def mark(self, case: Case, answer: Any) -> Mark:
        pairing, reversed_ = await issue_match.paired_issues(self._scorer, case.item.issues, answer.issues)
        notes, counts = list(_missed(case.item, pairing)), pairing.counts()
        paired, turned = pairing.pairs.values(), reversed_.pairs.values()
        for column, issue in enumerate(answer.issues):
            if column not in paired:
                fault = "Wrong direction" if column in turned else "Invented or minor"
                notes.append(f"{fault}: {issue.issue}")
        return Mark(float(issue_match.f1(counts)), counts, "\n".join(notes) or _ALL_RIGHT)


class JudgeTask(Task):
    """Eq. 14, with the share of the reference issues that the claims reach in the place of quality."""

    measure, statistic, exemplary = "score", staticmethod(share("earned", "lost")), 0.6

    def cases(self, item: Item) -> Iterator[Case]:
        """Both orders, so that no position pays. The issues speak of the first."""
        for each in (item, Item(item.pool.exchanged(), item.policy, item.labelled_by)):
            yield Case(each, roles.pair_inputs(each.pool, each.policy))

    async def mark(self, case: Case, answer: Any) -> Mark:
        item = case.item
        found = parse_certificate(answer.certificate, item.policy, answer.finish_reason)
        if isinstance(found, Invalid):
            return Mark(0, {"earned": 0, "lost": 1}, f"The reply is no valid certificate: {found.reason}.")
        is_right = found.verdict == item.pool.winner
        score, notes = float(is_right), [] if is_right else [f"Wrong verdict: the labels prefer {item.pool.winner}."]
        if item.serves("analyzer"):
            pairing = await issue_match.paired_claims(self._scorer, item.issues, found.claims)
            score = scores.total(
                is_right, float(issue_match.recall(pairing.counts())), self._config.scoring.quality_weight
            )
            notes += _missed(item, pairing)
        return Mark(score, {"earned": score, "lost": 1 - score}, "\n".join(notes) or _ALL_RIGHT)


class LabellerTask(Task):
    """Each mistake costs in inverse proportion to its class's size, so that the mean score rises and falls with
    balanced accuracy, and saying yes to everything does not pay."""

    measure, statistic, exemplary = "balanced accuracy", staticmethod(agreement.balanced_accuracy), 1.0
    role: ClassVar[RoleName]

    def __init__(self, config: Config, scorer: Auditors, parts: Mapping[Part, Sequence[Item]]) -> None:
        super().__init__(config, scorer, parts)
        truths = {part: list(self._truths(items)) for part, items in parts.items()}
        for part, cases in truths.items():
            if len(set(chain(*cases))) < 2:
                raise InputError(f"The {part} split needs both a yes and a no among its labels. Give more rows.")
        learning = truths["train"] + truths["validation"]
        self._sizes = Counter(chain(*learning))
        self._worst = max(sum(1 / self._sizes[truth] for truth in case) for case in learning)

    def _truths(self, items: Sequence[Item]) -> Iterator[list[bool]]:
        return ([each.truth for each in self._agreement(case).answers] for item in items for case in self.cases(item))

    @abstractmethod
    def _agreement(self, case: Case, answer: Any = None) -> agreement.Agreement:
        """With no answer, only the truths count."""

    @abstractmethod
    def _note(self, case: Case, mistake: agreement.Answer) -> str: ...

    async def mark(self, case: Case, answer: Any) -> Mark:
        found = self._agreement(case, answer)
        mistakes = [each for each in found.answers if each.truth != each.said]
        loss = sum(1 / self._sizes[each.truth] for each in mistakes) / self._worst
        return Mark(
            max(0, 1 - loss), found.counts, "\n".join(self._note(case, each) for each in mistakes) or _ALL_RIGHT
        )


class VerifierTask(LabellerTask):
    role = "verifier"

    def cases(self, item: Item) -> Iterator[Case]:
        for review in item.reviews_for(self.role).values():
            yield Case(item, {**item.evidence, "claims": list(review.claims)}, review)

    def _agreement(self, case: Case, answer: Any = None) -> agreement.Agreement:
        assert case.review
        return agreement.support_agreement(
            case.review, by_claim(answer.support) if answer else case.review.support or []
        )

    def _note(self, case: Case, mistake: agreement.Answer) -> str:
        fault = "holds, and was rejected" if mistake.truth else "is false, and was accepted"
        return f"Claim {mistake.claim} {fault}: {case.inputs['claims'][(mistake.claim or 1) - 1].text}"


class MatcherTask(LabellerTask):
    role = "matcher"

    def cases(self, item: Item) -> Iterator[Case]:
        for review in item.reviews_for(self.role).values():
            yield Case(item, roles.matcher_inputs(item.issues, review.claims), review)

    def _agreement(self, case: Case, answer: Any = None) -> agreement.Agreement:
        assert case.review
        return agreement.match_agreement(case.review, len(case.item.issues), answer.matches if answer else [])

    def _note(self, case: Case, mistake: agreement.Answer) -> str:
        subject = f"Claim {mistake.claim}" if mistake.claim else "Some claim" if mistake.truth else "The list"
        fault = (
            "addresses issue {}, and that was missed."
            if mistake.truth
            else "does not address issue {}, and was matched."
        )
        return f"{subject} {fault.format(mistake.issue)}"


TASKS: dict[RoleName, type[Task]] = {
    "judge": JudgeTask,
    "analyzer": AnalyzerTask,
    "verifier": VerifierTask,
    "matcher": MatcherTask,
}


def _missed(item: Item, pairing: issue_match.Pairing) -> Iterator[str]:
    found = pairing.pairs
    return (f"Missed: {issue.issue}" for row, issue in enumerate(item.issues) if row not in found)
