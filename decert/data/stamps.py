"""Tells a person's labels from a model's, and a model's current labels from stale ones."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from decert.certificate.labels import Issue, Match, Support
from decert.certificate.policy import Policy
from decert.data.pool import Judgment, Pool, Stamp
from decert.records import digest

Holder = TypeVar("Holder", Pool, Judgment)
# Says, of a kind of label and a model, whether that model still has the role.
ModelCheck = Callable[[str, str], bool]


def stamp(model: str, content: str, labels: Sequence[object]) -> Stamp:
    return Stamp(model=model, content=content, labels=digest(labels))


def with_issues(pool: Pool, policy: Policy, issues: list[Issue], maker: str) -> Pool:
    return pool.model_copy(update={"issues": issues, "issues_by": stamp(maker, _issues_content(pool, policy), issues)})


def with_support(judgment: Judgment, pool: Pool, policy: Policy, support: list[Support], maker: str) -> Judgment:
    made_by = stamp(maker, _support_content(pool, policy, judgment), support)
    return judgment.model_copy(update={"support": support, "support_by": made_by})


def with_matches(judgment: Judgment, pool: Pool, matches: list[Match], maker: str) -> Judgment:
    made_by = stamp(maker, _matches_content(pool, judgment), matches)
    return judgment.model_copy(update={"matches": matches, "matches_by": made_by})


def stamped(pool: Pool) -> list[tuple[Sequence[object] | None, Stamp]]:
    """Each list of labels that a model made, as it stands now."""
    lists: list[tuple[Sequence[object] | None, Stamp | None]] = [(pool.issues, pool.issues_by)]
    for judgment in pool.judgments or []:
        lists += [(judgment.support, judgment.support_by), (judgment.matches, judgment.matches_by)]
    return [(labels, made_by) for labels, made_by in lists if made_by]


def without_stale_labels(pool: Pool, policy: Policy, is_current: ModelCheck) -> Pool:
    """Drops a model's labels if their content or their role's model has changed. A person's labels stand."""
    judgments = pool.judgments or []
    if not stamped(pool):
        return pool

    def refreshed(holder: Holder, kind: str, content: str) -> Holder:
        labels, made_by = getattr(holder, kind), getattr(holder, f"{kind}_by")
        if labels is None or is_a_persons(labels, made_by):
            return holder.model_copy(update={f"{kind}_by": None})
        if is_current(kind, made_by.model) and made_by.content == content:
            return holder
        return holder.model_copy(update={kind: None, f"{kind}_by": None})

    # Matches name issues by number, so a person's matches hold the issues in place.
    is_held = any(is_a_persons(judgment.matches, judgment.matches_by) for judgment in judgments)
    if not is_held or is_a_persons(pool.issues, pool.issues_by):
        pool = refreshed(pool, "issues", _issues_content(pool, policy))
    judgments = [refreshed(each, "support", _support_content(pool, policy, each)) for each in judgments]
    judgments = [refreshed(each, "matches", _matches_content(pool, each)) for each in judgments]
    return pool.model_copy(update={"judgments": pool.judgments and judgments})


def is_a_persons(labels: Sequence[object] | None, made_by: Stamp | None) -> bool:
    return labels is not None and (made_by is None or made_by.labels != digest(labels))


def _issues_content(pool: Pool, policy: Policy) -> str:
    return digest(_pair(pool, policy), policy.criteria)


def _support_content(pool: Pool, policy: Policy, judgment: Judgment) -> str:
    return digest(_pair(pool, policy), policy.descriptions, judgment.text)


def _matches_content(pool: Pool, judgment: Judgment) -> str:
    """The matcher is not shown an issue's importance, so changing that leaves the matches standing."""
    return digest([(issue.issue, issue.criterion, issue.favors) for issue in pool.issues or ()], judgment.text)


def _pair(pool: Pool, policy: Policy) -> tuple[object, ...]:
    return pool.turns, pool.response_a, pool.response_b, pool.reference, policy.reference
