"""Checks that a row's labels fit its certificates, its issues and its policy."""

from collections.abc import Sequence

from decert.certificate.form import Certificate
from decert.certificate.labels import Issue, Match
from decert.certificate.parser import Invalid
from decert.certificate.policy import Policy
from decert.data.pool import Pool
from decert.records import FieldError, FieldPath


def check_labels(pool: Pool, certificates: Sequence[Certificate | Invalid], policy: Policy) -> None:
    check_issues(pool.issues or [], policy)
    for index, certificate in enumerate(certificates):
        if isinstance(certificate, Certificate):
            check_judgment(pool, index, len(certificate.claims))


def check_judgment(pool: Pool, index: int, claims: int) -> None:
    judgment, path = (pool.judgments or [])[index], ("judgments", index)
    if judgment.support is not None and len(judgment.support) != claims:
        raise FieldError((*path, "support"), f"has {len(judgment.support)} labels for {claims} claims")
    if judgment.matches is not None:
        if pool.issues is None or judgment.swapped:
            raise FieldError((*path, "matches"), "needs the row's issues, and a judgment in the row's own order")
        if pool.issues:  # a pair with no issue is excluded, whatever its matches say
            check_matches(judgment.matches, len(pool.issues), claims, path)


def check_issues(issues: Sequence[Issue], policy: Policy) -> None:
    for index, issue in enumerate(issues):
        if not policy.criterion_named(issue.criterion):
            known = ", ".join(policy.criteria)
            raise FieldError(("issues", index, "criterion"), f"{issue.criterion!r} is not in the policy ({known})")


def check_matches(matches: Sequence[Match], issues: int, claims: int, path: FieldPath = ()) -> None:
    for index, match in enumerate(matches):
        for field, number, count in (("issue", match.issue, issues), ("claim", match.claim, claims)):
            if number > count:
                raise FieldError((*path, "matches", index, field), f"is {number}, but the {field}s end at {count}")
