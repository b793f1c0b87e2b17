"""One prompt with its labels, whatever the source."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import shorten

from decert.certificate.form import Certificate, Claim
from decert.certificate.labels import Match, ReferenceIssue, Support
from decert.certificate.policy import OVERALL, OVERALL_POLICY, Policy
from decert.config.roles import RoleName
from decert.data.pool import Pool
from decert.programs import roles
from decert.signatures.adapter import Fields

_NAME_WIDTH = 60


@dataclass(frozen=True)
class Review:
    """Claims, and what is true of them. `covered` says of each issue only whether some claim addresses it."""

    claims: tuple[Claim, ...]
    support: Sequence[Support] | None = None
    matches: Sequence[Match] | None = None
    covered: Sequence[bool] | None = None
    certificate: Certificate | None = None

    def serves(self, role: RoleName) -> bool:
        return self.support is not None if role == "verifier" else (self.matches, self.covered) != (None, None)


@dataclass(frozen=True)
class Item:
    """`pool` holds no label but the winner, and `responses` says how many of its two are real. `issues` are what
    matches refer to. They are the analyzer's truth only where `issues_are_true`. `audited_by` names the models
    of the run that it came from."""

    pool: Pool
    policy: Policy
    labelled_by: str
    responses: int = 2
    issues: Sequence[ReferenceIssue] = ()
    issues_are_true: bool = False
    reviews: Sequence[Review] = ()
    is_benchmark: bool = False
    audited_by: frozenset[str] = frozenset()

    @cached_property
    def prompt_key(self) -> str:
        return self.pool.prompt_key()

    @cached_property
    def key(self) -> str:
        return self.pool.group_key()

    @property
    def name(self) -> str:
        return self.pool.id or shorten(self.pool.prompt[-1].content, _NAME_WIDTH)

    @property
    def evidence(self) -> Fields:
        shown = dict(roles.evidence(self.pool, self.policy))
        if any(
            claim.criterion == OVERALL not in self.policy.criteria for each in self.reviews for claim in each.claims
        ):
            shown["criteria"] = OVERALL_POLICY.descriptions
        return shown if self.responses == 2 else {**shown, "response_b": None}

    def reviews_for(self, role: RoleName) -> dict[int, Review]:
        return {index: review for index, review in enumerate(self.reviews) if review.serves(role)}

    def serves(self, role: RoleName) -> bool:
        if role == "judge":
            return self.responses == 2 and self.pool.winner in ("A", "B")
        if role == "analyzer":
            return self.responses == 2 and self.issues_are_true and bool(self.issues)
        return bool(self.reviews_for(role))
