"""A pool on its way through a build, and what is known of it so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from decert.certificate.assessment import Assessment, assess
from decert.certificate.form import Certificate
from decert.certificate.labels import Match, ReferenceIssue, Support
from decert.certificate.parser import Invalid, parse_certificate
from decert.certificate.policy import Policy
from decert.config.settings import Config
from decert.data.pool import Judgment, Pool
from decert.errors import InvalidJudgment
from decert.records import Record


class Scope(Record):
    """How much a build asks of the models."""

    exhaustive: bool = False
    sample_more: bool = False


@dataclass
class Work:
    """`certificates` runs beside `pool.judgments`. `failures` gives, by a judgment's index, why it lacks labels.
    `interruption` says why a call that the pool needs was not made."""

    pool: Pool
    domain: str
    config: Config
    scope: Scope
    certificates: list[Certificate | Invalid] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    sampling_failure: str | None = None
    interruption: str | None = None
    is_sampled: bool = False
    _assessments: dict[int, Assessment | Invalid] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._parse_new_judgments()

    @property
    def policy(self) -> Policy:
        return self.config.known_policies[self.domain]

    @property
    def judgments(self) -> list[Judgment]:
        return self.pool.judgments or []

    @property
    def parsed(self) -> dict[int, Certificate]:
        """The judgments that read as certificates, by index. Verification may yet show one to be invalid."""
        return {index: found for index, found in enumerate(self.certificates) if isinstance(found, Certificate)}

    @property
    def valid(self) -> dict[int, Assessment]:
        found = {index: self.assessment(index) for index in range(len(self.certificates))}
        return {index: each for index, each in found.items() if isinstance(each, Assessment)}

    @property
    def is_scored(self) -> bool:
        """Whether labels count at all."""
        return not self.config.selection.outcome_only and self.pool.issues != []

    @property
    def has_no_issue(self) -> bool:
        return self.pool.issues == [] and not self.config.selection.outcome_only

    @property
    def needs_samples(self) -> bool:
        return (self.pool.judgments is None or self.scope.sample_more) and not (self.is_sampled or self.has_no_issue)

    @property
    def reason_not_to_audit(self) -> str | None:
        if self.config.selection.outcome_only:
            return "an outcome-only build audits nothing"
        if self.has_no_issue:
            return "the pair has no issue"
        if self.needs_samples:
            return "the pool's samples could not be had"
        if not any(self.scope.exhaustive or self.is_right(index) for index in self.valid):
            return "no verdict in the pool is right"
        return None

    def is_right(self, index: int) -> bool:
        found = self.certificates[index]
        return isinstance(found, Certificate) and found.verdict == self.pool.winner

    def assessment(self, index: int) -> Assessment | Invalid:
        if index not in self._assessments:
            self._assessments[index] = self._assess(index)
        return self._assessments[index]

    def update(self, pool: Pool) -> None:
        self.pool = pool
        self._assessments.clear()
        self._parse_new_judgments()

    def update_judgment(self, index: int, judgment: Judgment) -> None:
        self.judgments[index] = judgment
        self._assessments.pop(index, None)

    def _assess(self, index: int) -> Assessment | Invalid:
        judgment = self.judgments[index]
        labels = (judgment.support, self.pool.issues, judgment.matches) if self.is_scored else (None, None, None)
        return assessment_of(self.certificates[index], *labels, self.policy, self.config)

    def _parse_new_judgments(self) -> None:
        for judgment in self.judgments[len(self.certificates) :]:
            self.certificates.append(parse_certificate(judgment.text, self.policy, judgment.finish_reason))


def assessment_of(
    certificate: Certificate | Invalid,
    support: Sequence[Support] | None,
    issues: Sequence[ReferenceIssue] | None,
    matches: Sequence[Match] | None,
    policy: Policy,
    config: Config,
) -> Assessment | Invalid:
    if isinstance(certificate, Invalid):
        return certificate
    try:
        return assess(certificate, support, issues, matches, policy, config.scoring.aggregation, config.tau_loc)
    except InvalidJudgment as problem:
        return Invalid(reason=str(problem))
