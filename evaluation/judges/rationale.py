"""The measures of a judge's reasons (Table 3, Figures 4 and 5). docs/evaluation.md defines them."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from decert.building.conclusion import known_scores, reached
from decert.certificate.form import Certificate, Claim
from decert.certificate.labels import NEARER_TO_ONE, ReferenceIssue, is_no
from decert.certificate.parser import Invalid
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS
from decert.data.pool import Judgment, Pool
from decert.errors import CallFailed, InputError
from decert.evaluation.issue_match import Pairing, paired_claims
from decert.evaluation.judges.outcome import Rates
from decert.folders.rows import AuditRow
from decert.programs import roles
from decert.programs.audit import Audit
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.replay import Replay
from decert.programs.judging.juror import Juror, Opinion
from decert.signatures.editor import Edit
from decert.signatures.flaws import FLAWS

_ROLES: dict[str, tuple[RoleName, ...]] = {
    "certificate": AUDITORS,
    "checklist": ("matcher",),
    "flaws": ("examiner",),
    "counterfactual": (*AUDITORS, "examiner"),
}


def measures_named(names: Collection[str]) -> list[str]:
    if unknown := set(names) - {*_ROLES, "all"}:
        raise InputError(f"measure: should be {', '.join(_ROLES)} or all, and is {min(unknown)!r}")
    return [name for name in _ROLES if name in names or "all" in names]


def roles_for(measures: Collection[str]) -> set[RoleName]:
    return {role for name in measures for role in _ROLES[name]}


class Examiner:
    """Each measure takes a pair as the judge saw it, and its opinion. Which pairs one leaves out never depends on the
    judge, except for the flaws, which need claims."""

    def __init__(self, juror: Juror, gateway: Replay) -> None:
        self._juror, self._config = juror, juror.seat.config
        self._audit, model = Audit(self._config, gateway), BoundModel(gateway, "examiner", self._config.examiner)
        self._flaw_finder, self._editor = roles.FlawFinderRole(model), roles.EditorRole(model)

    async def audited(self, pool: Pool, opinion: Opinion) -> AuditRow | None:
        """None for a pair with no issue."""
        if not (issues := await self._audit.issues_of(pool)):
            return None
        judgment = Judgment(text=opinion.text or "", finish_reason=opinion.finish_reason)
        [found] = await self._audit.assessed(pool, [judgment], issues)
        row: dict[str, Any] = {"id": pool.id, "judgment": 0, "model": None, "form": "certificate"}
        row |= {"swapped": opinion.swapped, "verdict": opinion.verdict}
        if isinstance(found, Invalid):
            return AuditRow(**row, status="invalid", reason=found.reason)
        certificate = opinion.certificate(self._config.policy_for(pool.domain))
        assert certificate and found.verification and found.matches is not None
        row |= known_scores(certificate, found) | {"quality": found.quality.low, "margin": found.verification.margin}
        return AuditRow(**row, status="scored", issues=reached(issues, found.matches, found.verification.validity))

    async def checklist(self, pool: Pool, opinion: Opinion, checklist: Sequence[ReferenceIssue]) -> Rates:
        if not checklist:
            return {}
        pairing = await paired_claims(self._audit.auditors, checklist, self._claims(pool, opinion))
        return {f"checklist_{name}": (value, 1) for name, value in retrieval_scores(pairing).items()}

    async def flaws(self, pool: Pool, opinion: Opinion, _: Sequence[ReferenceIssue]) -> Rates:
        if not (claims := self._claims(pool, opinion)):
            return {}
        found = (await self._flaw_finder.acall(**roles.bare_pair(pool), claims=list(claims))).flaws
        return {f"flaw_{name}": (sum(each.flaw == name for each in found), len(claims)) for name in FLAWS}

    async def counterfactual(self, pool: Pool, _: Opinion, __: Sequence[ReferenceIssue]) -> Rates:
        if not (issues := await self._audit.issues_of(pool)):
            return {}
        issue = max(issues, key=lambda each: each.importance)
        edit: Edit = (await self._editor.acall(**roles.bare_pair(pool), issue=issue.issue)).edit
        now = Claim(criterion=issue.criterion, text=edit.now, side=edit.response)
        if not (edited := _edited(pool, edit)) or not await self._has_changed(edited, now, issue.issue):
            return {"edits_confirmed": (0, 1)}
        [opinion] = await self._juror.opinions(edited)
        if opinion.failure:
            raise CallFailed(opinion.failure)
        points = [issue, ReferenceIssue(issue=edit.now)]
        old, new = (await paired_claims(self._audit.auditors, points, self._claims(edited, opinion))).values
        is_stale, has_adapted = (
            bool(((old >= NEARER_TO_ONE) & (old > new)).any()),
            bool(((new > 0) & (new > old)).any()),
        )
        return {"edits_confirmed": (1, 1), "evidence_adaptation": (has_adapted, 1), "stale_rationale": (is_stale, 1)}

    async def _has_changed(self, edited: Pool, now: Claim, issue: str) -> bool:
        evidence = roles.evidence(edited, self._config.policy_for(edited.domain))
        claims = (now, Claim(criterion=now.criterion, text=issue))
        labels = (await self._audit.auditors.verify(evidence, {0: claims}))[0]
        return list(map(is_no, labels)) == [False, True]

    def _claims(self, pool: Pool, opinion: Opinion) -> tuple[Claim, ...]:
        found: Certificate | None = opinion.certificate(self._config.policy_for(pool.domain))
        return found.claims if found else ()


def retrieval_scores(pairing: Pairing) -> dict[str, float]:
    """The claims are a ranking, in reading order. Each is as relevant as its match in the best one-to-one pairing."""
    wanted, written = pairing.values.shape
    # Of equally good pairings, the one with the earliest claims.
    earliest = Pairing(pairing.values * (1 - 1e-9 * np.arange(written)))
    relevance = np.zeros(written)
    for item, claim in earliest.pairs.items():
        relevance[claim] = pairing.values[item, claim]
    precision_at = relevance.cumsum() / np.arange(1, written + 1)
    return {
        "precision": relevance.sum() / max(written, 1),
        "recall": relevance.sum() / wanted,
        "average_precision": (precision_at * relevance).sum() / wanted,
    }


def _edited(pool: Pool, edit: Edit) -> Pool | None:
    field = f"response_{edit.response.lower()}"
    response: str = getattr(pool, field)
    if not edit.old or edit.old == edit.new or edit.old not in response or not edit.now.strip():
        return None
    return pool.bare().model_copy(update={field: response.replace(edit.old, edit.new, 1)})
