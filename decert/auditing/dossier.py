"""A row on its way through an audit, and what is known of each of its judgments so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from decert.auditing.prose import Prose
from decert.building.intake import current
from decert.certificate.form import Argument, Claim, Winner, turned
from decert.certificate.labels import Match, ReferenceIssue, Support
from decert.certificate.parser import Invalid, parse_argument, read_verdict
from decert.certificate.policy import OVERALL_POLICY, Policy, name_key
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.data.checks import check_issues, check_judgment
from decert.data.pool import Judgment, Pool
from decert.records import FieldError

# Its claims would not fit an extractor's reply.
_LONGEST_PROSE = 50_000


@dataclass
class Entry:
    """One judgment. `argument` is None until prose is extracted. All speaks of A and B as the judge saw them.
    `groundings` has, by place, the label as a fact of each claim that is also inferred."""

    judgment: Judgment
    policy: Policy
    prose: Prose | None
    argument: Argument | Invalid | None
    verdict: Winner | None
    support: list[Support] | None = None
    groundings: dict[int, Support] = field(default_factory=dict)
    issues: list[ReferenceIssue] | None = None
    matches: list[Match] | None = None
    failure: str | None = None

    @property
    def claims(self) -> tuple[Claim, ...]:
        return self.argument.claims if isinstance(self.argument, Argument) else ()


class Dossier:
    """The pool's own issues are those under `policy`, in its own order. `interruption` says why a call was not made."""

    def __init__(self, pool: Pool, config: Config, parsed: Sequence[Argument | Invalid | None] = ()) -> None:
        """`parsed` has the arguments of its certificates, if they have been read before."""
        are_certificates = [judgment.is_certificate for judgment in pool.judgments or []]
        rubric = None if all(are_certificates) else _rubric(pool.domain, config)
        self.policy = config.policy_for(pool.domain) if any(are_certificates) or not rubric else rubric
        self.pool, self.config = current(pool, self.policy, config), config
        self.interruption: str | None = None
        self.entries = [
            _entry(judgment, None if is_certificate else rubric, self.policy, config, argument)
            for judgment, is_certificate, argument in zip_longest(self.pool.judgments or [], are_certificates, parsed)
        ]
        if self.policy is not OVERALL_POLICY:
            check_issues(self.pool.issues or [], self.policy)
        for index, entry in enumerate(self.entries):
            if entry.claims:
                check_judgment(self.pool, index, len(entry.claims))
                entry.support, entry.matches = entry.judgment.support, entry.judgment.matches
        for entry in self.entries:
            if self.pool.issues is not None and not (entry.judgment.swapped and self.pool.issues):
                entry.issues = [under(issue, entry.policy) for issue in self.pool.issues]

    @property
    def domain(self) -> str:
        return self.config.category_of(self.pool)

    @property
    def roles_needed(self) -> set[RoleName]:
        roles: set[RoleName] = set()
        for entry in (entry for entry in self.entries if entry.claims or entry.argument is None):
            needs: dict[RoleName, bool] = {
                "extractor": entry.argument is None,
                "verifier": entry.support is None,
                "analyzer": entry.issues is None,
                "matcher": entry.matches is None and entry.issues != [],
            }
            roles |= {role for role, is_needed in needs.items() if is_needed}
        return roles

    def shown(self, swapped: bool) -> Pool:
        return self.pool.exchanged().bare() if swapped else self.pool


def under(issue: ReferenceIssue, policy: Policy) -> ReferenceIssue:
    """The matcher would refuse every claim for an issue whose criterion the judge was never given."""
    return (
        issue if policy.criterion_named(issue.criterion or "") else ReferenceIssue(**{**vars(issue), "criterion": None})
    )


def _rubric(domain: str | None, config: Config) -> Policy:
    """Only the user's own policies can be a judge's rubric, unless they name a built-in one as the default."""
    if own := next(
        (policy for name, policy in config.policies.items() if name_key(name) == name_key(domain or "")), None
    ):
        return own
    if config.default_domain or len(config.policies) == 1:
        return config.policy_for(None)
    if config.policies:
        raise FieldError(["domain"], f"should name the judge's rubric, one of {', '.join(config.policies)}")
    return OVERALL_POLICY


def _entry(
    judgment: Judgment, rubric: Policy | None, policy: Policy, config: Config, argument: Argument | Invalid | None
) -> Entry:
    verdict = turned(judgment.verdict, judgment.swapped)
    if rubric is None:
        argument = argument or parse_argument(judgment.text, policy, judgment.finish_reason, verdict)
        verdict = (
            argument.verdict
            if isinstance(argument, Argument)
            else verdict or read_verdict(judgment.text, judgment.finish_reason)
        )
        return Entry(judgment, policy, None, argument, verdict)
    if len(judgment.text) > _LONGEST_PROSE:
        raise FieldError(["rationale"], f"is longer than the limit of {_LONGEST_PROSE:,} characters")
    prose = Prose(judgment.text, config.data.names)
    verdict = verdict or prose.marked_verdict
    return Entry(judgment, rubric, prose, None if prose.has_words else Argument((), verdict), verdict)
