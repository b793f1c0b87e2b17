"""What to ask about a pool next. It follows from the answers so far and nothing else, so a rerun asks the same."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from decert.building.contenders import contenders
from decert.building.work import Work
from decert.config.roles import RoleName
from decert.config.settings import ROLES
from decert.records import digest

LABELS: dict[RoleName, str] = {"verifier": "support", "matcher": "matches"}

# More than this would strain an auditor's reply limit.
_MOST_POOLED = 16


class Question(NamedTuple):
    """One call: to the analyzer, or to the verifier or the matcher about some judgments."""

    role: RoleName
    judgments: tuple[int, ...] = ()


def next_questions(work: Work) -> list[Question]:
    """One round, whose questions can be asked at once. A judgment whose call failed is asked about no further."""
    if work.reason_not_to_audit:
        return []
    config = work.config
    is_batched = config.verifier.batch or config.matcher.batch
    if work.pool.issues is None:
        # Few pairs have no issue, so a round is worth more than the calls that would be saved on them.
        early = _all_at_once(work) if config.analyzer.batch and config.verifier.batch else []
        return [] if work.failures else [Question("analyzer"), *(each for each in early if each.role == "verifier")]
    return _all_at_once(work) if work.scope.exhaustive or config.pooled or is_batched else _one_by_one(work)


def roles_needed(work: Work) -> set[RoleName]:
    """The roles that may be called for this pool."""
    if work.needs_samples:
        roles = set(ROLES if work.is_scored else ROLES[:1])
    else:
        roles = {role for role in LABELS if _lacking(work, role, work.parsed)}
        if (not roles and work.pool.issues is not None) or not next_questions(work):
            return set()
    return roles | {"analyzer"} if work.pool.issues is None and work.is_scored else roles - {"analyzer"}


def in_calls(judgments: Mapping[int, object], pooled: bool) -> list[tuple[int, ...]]:
    """The indices that each call takes, in an order that follows from the judgments' content alone."""
    size = _MOST_POOLED if pooled else 1
    indices = sorted(judgments, key=lambda index: digest(judgments[index]))
    return [tuple(indices[start : start + size]) for start in range(0, len(indices), size)]


def _one_by_one(work: Work) -> list[Question]:
    invalid, best, worst = ([index for index in indices if index not in work.failures] for indices in contenders(work))
    if invalid:
        return [Question("verifier", (index,)) for index in invalid]
    # Matches are the cheaper call, and lower a bound the most. A false claim is what most often gives the worst.
    questions = [_first_lacking(work, index, "matcher", "verifier") for index in best[:1]]
    if worst and not (best and work.is_right(worst[0])):  # the search for the best may turn up the worst
        questions.append(_first_lacking(work, worst[0], "verifier", "matcher"))
    return questions


def _all_at_once(work: Work) -> list[Question]:
    """Verifies every judgment in question, and then matches those that still are."""
    if work.scope.exhaustive:
        wanted = list(work.valid)
    else:
        invalid, best, worst = contenders(work)
        # Until the doubtful are verified, it is not known among which the worst is sought.
        wanted = list(work.valid) if invalid else sorted({*best, *worst})
    wanted = [index for index in wanted if index not in work.failures]
    for role in LABELS:
        if indices := _lacking(work, role, wanted):
            return _calls(work, role, indices)
    return []


def _calls(work: Work, role: RoleName, indices: list[int]) -> list[Question]:
    texts = {index: work.judgments[index].text for index in indices}
    return [Question(role, together) for together in in_calls(texts, work.config.pooled)]


def _first_lacking(work: Work, index: int, *roles: RoleName) -> Question:
    return Question(next(role for role in roles if _lacking(work, role, [index])), (index,))


def _lacking(work: Work, role: RoleName, indices: Iterable[int]) -> list[int]:
    return [index for index in indices if getattr(work.judgments[index], LABELS[role]) is None]
