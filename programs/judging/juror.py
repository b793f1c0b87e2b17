"""Asks one judge about a pair."""

from decert.calls import ChatRequest, Reply
from decert.certificate.form import Certificate, Side, turned
from decert.certificate.parser import Invalid, parse_certificate, read_verdict
from decert.certificate.policy import Policy
from decert.data.pool import Pool
from decert.errors import CallFailed
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import Replay
from decert.programs.judging.seat import Seat
from decert.programs.roles import judge_messages, pair_inputs
from decert.records import Record
from decert.signatures.judge import certificate_form


class Opinion(Record):
    """One reply. `verdict` names the row's own response. If it is `swapped`, the judge saw the two exchanged, and the
    text speaks of A and B as it saw them. `invalid` says why it is no certificate, and `failure` why none came."""

    swapped: bool
    verdict: Side | None = None
    text: str | None = None
    finish_reason: str | None = None
    invalid: str | None = None
    failure: str | None = None
    quality: float | None = None
    margin: float | None = None

    def certificate(self, policy: Policy) -> Certificate | None:
        found = parse_certificate(self.text or "", policy, self.finish_reason)
        return found if isinstance(found, Certificate) else None


class Juror:
    def __init__(self, seat: Seat, gateway: Replay) -> None:
        self.seat, self._gateway = seat, gateway

    async def in_both_orders(self, pool: Pool) -> list[list[Opinion]]:
        return await all_of(self.opinions(pool, swapped) for swapped in (False, True))

    async def opinions(self, pool: Pool, swapped: bool = False) -> list[Opinion]:
        settings, policy = self.seat.settings, self.seat.config.policy_for(pool.domain)
        shown = pool.exchanged() if swapped else pool
        messages, form = judge_messages(self.seat.prompt, shown, policy), certificate_form(policy)
        request = ChatRequest(messages, form, range(settings.samples), pair_inputs(shown, policy))
        try:
            return [_opinion(reply, policy, swapped) for reply in await self._gateway.ask("judge", settings, request)]
        except CallFailed as failure:
            return [Opinion(swapped=swapped, failure=str(failure))]


def _opinion(reply: Reply, policy: Policy, swapped: bool) -> Opinion:
    found = parse_certificate(reply.text, policy, reply.finish_reason)
    verdict = read_verdict(reply.text, reply.finish_reason) if isinstance(found, Invalid) else found.verdict
    return Opinion(
        swapped=swapped,
        verdict=turned(verdict, swapped),
        text=reply.text,
        finish_reason=reply.finish_reason,
        invalid=found.reason if isinstance(found, Invalid) else None,
    )
