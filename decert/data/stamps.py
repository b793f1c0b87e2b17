"""Tells a person's labels from a model's, and a model's current labels from stale ones."""

from collections.abc import Sequence
from typing import TypeVar

from decert.certificate.policy import Policy
from decert.data.pool import Judgment, Pool, Stamp
from decert.records import digest

Labels = TypeVar("Labels", bound=Sequence[object])


def issues_content(pool: Pool, policy: Policy) -> str:
    return digest(_pair(pool, policy), policy.criteria)


def support_content(pool: Pool, policy: Policy, judgment: Judgment) -> str:
    return digest(_pair(pool, policy), policy.descriptions, judgment.text)


def matches_content(pool: Pool, judgment: Judgment) -> str:
    """The matcher is not shown an issue's importance, so changing that leaves the matches standing."""
    return digest([(issue.issue, issue.criterion, issue.favors) for issue in pool.issues or ()], judgment.text)


def stamp(model: str, content: str, labels: Sequence[object]) -> Stamp:
    return Stamp(model=model, content=content, labels=digest(labels))


def without_stale_labels(pool: Pool, policy: Policy, *, analyzer: str, verifier: str, matcher: str) -> Pool:
    """Drops a model's labels if their content or their role's model has changed. A person's labels stand."""
    judgments = pool.judgments or []
    if not pool.issues_by and not any(judgment.support_by or judgment.matches_by for judgment in judgments):
        return pool
    # Matches name issues by number, so a person's matches hold the issues in place, whoever the analyzer is now.
    if pool.issues_by and any(_is_a_persons(judgment.matches, judgment.matches_by) for judgment in judgments):
        analyzer = pool.issues_by.model
    issues, issues_by = _current(pool.issues, pool.issues_by, analyzer, issues_content(pool, policy))
    issues_dropped = issues is None and pool.issues_by is not None
    pool = pool.model_copy(update={"issues": issues, "issues_by": issues_by})

    def refreshed(judgment: Judgment) -> Judgment:
        support = _current(judgment.support, judgment.support_by, verifier, support_content(pool, policy, judgment))
        matches = _current(judgment.matches, judgment.matches_by, matcher, matches_content(pool, judgment))
        labels = (*support, *((None, None) if issues_dropped else matches))
        fields = ("support", "support_by", "matches", "matches_by")
        return judgment.model_copy(update=dict(zip(fields, labels, strict=True)))

    return pool.model_copy(update={"judgments": pool.judgments and [refreshed(judgment) for judgment in judgments]})


def _is_a_persons(labels: Sequence[object] | None, made_by: Stamp | None) -> bool:
    return labels is not None and (made_by is None or made_by.labels != digest(labels))


def _current(
    labels: Labels | None, made_by: Stamp | None, model: str, content: str
) -> tuple[Labels | None, Stamp | None]:
    if _is_a_persons(labels, made_by):
        return labels, None
    if labels is not None and made_by and (made_by.model, made_by.content) == (model, content):
        return labels, made_by
    return None, None


def _pair(pool: Pool, policy: Policy) -> tuple[object, ...]:
    return pool.turns, pool.response_a, pool.response_b, pool.reference, policy.reference
