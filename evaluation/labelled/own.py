"""DeCert's own labelled rows: the small form of each role, and labelled pools."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from decert.certificate.form import Certificate, Claim
from decert.certificate.labels import Match, ReferenceIssue, Support
from decert.certificate.parser import Invalid, parse_certificate
from decert.certificate.policy import OVERALL, Policy
from decert.data.checks import check_labels, check_matches
from decert.data.pool import Pool
from decert.data.shapes import to_pool, to_pools
from decert.data.stamps import is_a_persons, stamped
from decert.evaluation.labelled.item import Item, Review
from decert.records import FieldError, Foreign

PolicyOf = Callable[[str | None], Policy]


def _text_as(field: str) -> BeforeValidator:
    return BeforeValidator(lambda value: {field: value} if isinstance(value, str) else value)


class LabelledClaim(Claim):
    criterion: str = OVERALL
    text: str = Field(min_length=1)
    support: Support | None = None


class Labels(Foreign):
    """What a row in a small form has beside its pair."""

    issues: list[Annotated[ReferenceIssue, _text_as("issue")]] = Field(default_factory=list)
    claims: list[Annotated[LabelledClaim, _text_as("text")]] = Field(default_factory=list)
    matches: list[Match] | None = None
    covered: list[StrictBool] | None = None

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for index, claim in enumerate(self.claims):
            if (claim.support is None) != (self.claims[0].support is None):
                raise FieldError(["claims", index, "support"], "should be given for every claim, or for none")
            if not all(1 <= parent <= index for parent in claim.parents):
                raise FieldError(["claims", index, "parents"], "should be the numbers, from 1, of earlier claims")
        if (self.matches, self.covered) != (None, None) and not (self.issues and self.claims):
            raise FieldError(["claims" if self.issues else "issues"], "is missing, and the matches need it")
        check_matches(self.matches or [], len(self.issues), len(self.claims))
        if self.covered is not None and len(self.covered) != len(self.issues):
            raise FieldError(["covered"], f"has {len(self.covered)} labels for {len(self.issues)} issues")
        return self


def own_item(row: Mapping[str, Any], policy_of: PolicyOf, labelled_by: str) -> Item:
    given = {key: value for key, value in row.items() if value is not None}
    labelled_by = str(given.get("labelled_by", labelled_by))
    if "judgments" in given or "issues_by" in given:
        pool = to_pool(given)
        return _pool_item(pool, policy_of(pool.domain), labelled_by, given.get("audited_by", ()))
    labels = Labels.model_validate(given)
    support = [claim.support for claim in labels.claims if claim.support is not None] or None
    responses = len(given.keys() & {"response_a", "response_b"}) if labels.claims else 2
    if labels.claims and responses == 1:
        given = {"response_b": "", **given}
    elif labels.claims and not responses and support is None:  # the matcher is shown no pair
        given = {"prompt": repr(labels.issues), "response_a": "", "response_b": "", **given}
    pool = to_pools({**given, "issues": None}, "")[0]
    pool = pool.in_hash_order() if pool.unordered and not labels.issues else pool
    side = {"side": "A"} if responses == 1 else {}
    claims = tuple(Claim(**{**claim.model_dump(exclude={"support"}), **side}) for claim in labels.claims)
    reviews = [Review(claims, support, labels.matches, labels.covered)] if claims else []
    return Item(pool, policy_of(pool.domain), labelled_by, responses, labels.issues, True, reviews)


def certificates_of(pool: Pool, policy: Policy) -> list[Certificate | Invalid]:
    """Raises if the pool's labels do not fit them."""
    certificates = [parse_certificate(each.text, policy, each.finish_reason) for each in pool.judgments or []]
    check_labels(pool, certificates, policy)
    return certificates


def _pool_item(pool: Pool, policy: Policy, labelled_by: str, audited_by: Iterable[str]) -> Item:
    """Labels that still stand as a run's model made them are no truth."""
    reviews = [
        Review(
            certificate.claims,
            judgment.support if is_a_persons(judgment.support, judgment.support_by) else None,
            judgment.matches if pool.issues and is_a_persons(judgment.matches, judgment.matches_by) else None,
            certificate=certificate,
        )
        for judgment, certificate in zip(pool.judgments or [], certificates_of(pool, policy), strict=True)
        if isinstance(certificate, Certificate)
    ]
    if any(is_a_persons(labels, made_by) for labels, made_by in stamped(pool)):
        labelled_by += (
            ", in lists of a model's labels that count because they were corrected, and so lean to its errors"
        )
    models = frozenset([*map(str, audited_by), *(made_by.model for _, made_by in stamped(pool))])
    are_true = is_a_persons(pool.issues, pool.issues_by)
    return Item(pool.bare(), policy, labelled_by, 2, pool.issues or (), are_true, reviews, audited_by=models)
