"""A pool on its way through a build, and what is still to be asked about it."""

from dataclasses import dataclass, field

from decert.certificate.form import Certificate
from decert.certificate.parser import Invalid, parse_certificate
from decert.certificate.policy import Policy
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS
from decert.data.pool import Judgment, Pool
from decert.records import Record


class Scope(Record):
    """How much a build asks of the models."""

    exhaustive: bool = False
    sample_more: bool = False
    outcome_only: bool = False


@dataclass
class Work:
    """`certificates` runs beside `pool.judgments`. `failures` gives, by a judgment's index, why it has no labels."""

    pool: Pool
    domain: str
    policy: Policy
    scope: Scope
    certificates: list[Certificate | Invalid] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    sampling_failure: str | None = None

    def __post_init__(self) -> None:
        self._parse_new_judgments()

    @property
    def judgments(self) -> list[Judgment]:
        return self.pool.judgments or []

    @property
    def valid(self) -> dict[int, Certificate]:
        return {index: found for index, found in enumerate(self.certificates) if isinstance(found, Certificate)}

    @property
    def has_no_issue(self) -> bool:
        return self.pool.issues == [] and not self.scope.outcome_only

    @property
    def needs_samples(self) -> bool:
        return (self.pool.judgments is None or self.scope.sample_more) and not self.has_no_issue

    @property
    def reason_not_to_audit(self) -> str | None:
        if self.scope.outcome_only:
            return "an outcome-only build audits nothing"
        if self.has_no_issue:
            return "the pair has no issue"
        if self.sampling_failure:
            return "the pool's samples could not be had"
        if not any(self.scope.exhaustive or found.verdict == self.pool.winner for found in self.valid.values()):
            return "no verdict in the pool is right"
        return None

    def roles_needed(self) -> set[RoleName]:
        """The roles that may be called for this pool."""
        roles: set[RoleName] = set()
        if self.needs_samples:
            roles |= {"judge"} if self.scope.outcome_only else {"judge", *AUDITORS}
        elif not self.reason_not_to_audit:
            judgments = [self.judgments[index] for index in self.valid]
            roles.add("analyzer")
            if any(judgment.support is None for judgment in judgments):
                roles.add("verifier")
            if any(judgment.matches is None for judgment in judgments):
                roles.add("matcher")
        return roles if self.pool.issues is None else roles - {"analyzer"}

    def update(self, **fields: object) -> None:
        self.pool = self.pool.model_copy(update=fields)
        self._parse_new_judgments()

    def update_judgment(self, index: int, **fields: object) -> None:
        self.judgments[index] = self.judgments[index].model_copy(update=fields)

    def _parse_new_judgments(self) -> None:
        for judgment in self.judgments[len(self.certificates) :]:
            self.certificates.append(parse_certificate(judgment.text, self.policy, judgment.finish_reason))
