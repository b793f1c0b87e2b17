"""A judge with the auditors that check its opinions before it rules."""

from typing import Any, Literal, NamedTuple, Self

from decert.certificate.assessment import Assessment
from decert.certificate.parser import Invalid
from decert.certificate.scores import PLACES
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.data.pool import Judgment, Pool
from decert.data.reader import Row
from decert.data.shapes import to_pool
from decert.errors import CallFailed
from decert.programs.audit import Audit
from decert.programs.gateway.cast import Cast
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import Replay
from decert.programs.judging.juror import Juror, Opinion
from decert.programs.judging.ruling import Ruling, rule
from decert.programs.judging.seat import Decoding, JudgeName, Seat, seat
from decert.records import Record, located


class Procedure(Record):
    both_orders: bool = True
    choose: Literal["vote", "audit"] = "vote"
    abstain: bool = False

    @property
    def auditors(self) -> tuple[RoleName, ...]:
        return AUDITORS if self.choose == "audit" else ("verifier",) if self.abstain else ()


class Court(NamedTuple):
    """All that is decided before a model is asked."""

    seat: Seat
    procedure: Procedure
    cast: Cast

    @classmethod
    def of(cls, judge: JudgeName, config: Config, **options: Any) -> Self:
        """`options` are the fields of `Procedure` and of `Decoding`."""
        with located("the judge"):
            procedure = Procedure(**{key: options.pop(key) for key in Procedure.model_fields if key in options})
            decoding = Decoding(**options)
        seated = seat(judge, config, decoding)
        return cls(seated, procedure, seated.cast(procedure.auditors))

    def pool_in(self, row: Row) -> Pool:
        self.seat.config.domain_named(row.pool.domain)
        return row.pool.bare()

    def pair(self, prompt: object, response_a: str, response_b: str, domain: str | None, reference: str | None) -> Pool:
        responses = {"response_a": response_a, "response_b": response_b}
        with located("the pair"):
            pool = to_pool({"prompt": prompt, **responses, "domain": domain, "reference": reference})
            self.seat.config.domain_named(pool.domain)
        return pool


class Bench:
    def __init__(self, court: Court, gateway: Replay) -> None:
        seat, procedure, _ = court
        self._juror, self._procedure = Juror(seat, gateway), procedure
        self._audit = Audit(seat.config, gateway) if procedure.auditors else None

    async def ruling(self, pool: Pool) -> Ruling:
        orders = (False, True) if self._procedure.both_orders else (False,)
        heard = await all_of(self._heard(pool, swapped) for swapped in orders)
        opinions = [opinion for opinions, _ in heard for opinion in opinions]
        if not all(is_scored for _, is_scored in heard):  # the order without issues would always lose
            opinions = [opinion.model_copy(update={"quality": None}) for opinion in opinions]
        return rule(pool.id, opinions, abstain=self._procedure.abstain)

    async def _heard(self, pool: Pool, swapped: bool) -> tuple[list[Opinion], bool]:
        """With whether their qualities mean anything."""
        opinions = await self._juror.opinions(pool, swapped)
        if not self._audit or opinions[0].failure:
            return opinions, False
        shown, is_ranked = pool.exchanged() if swapped else pool, self._procedure.choose == "audit"
        judgments = [Judgment(text=each.text or "", finish_reason=each.finish_reason) for each in opinions]
        try:
            issues = await self._audit.issues_of(shown) if is_ranked else []
            found = await self._audit.assessed(shown, judgments, issues)
        except CallFailed as failure:
            return [each.model_copy(update={"failure": str(failure)}) for each in opinions], False
        return list(map(_with_scores, opinions, found)), bool(issues)


def _with_scores(opinion: Opinion, found: Assessment | Invalid) -> Opinion:
    if isinstance(found, Invalid):
        return opinion.model_copy(update={"invalid": found.reason, "quality": 0.0})
    margin = found.verification and found.verification.margin
    return opinion.model_copy(update={"quality": round(found.quality.low, PLACES), "margin": margin})
