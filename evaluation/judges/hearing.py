"""Puts the pairs to the judges, one judge after another, so that only one model is in memory."""

import gc
import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from decert.building.estimate import Estimate
from decert.calls import ChatRequest
from decert.certificate.scores import SCORES
from decert.errors import CallFailed
from decert.evaluation.judges.cases import Docket, Material
from decert.evaluation.judges.outcome import Outcome, Showing
from decert.evaluation.judges.rationale import Examiner, roles_for
from decert.folders.call_store import CallStore
from decert.folders.files import writing
from decert.folders.rows import AuditRow
from decert.programs.estimate.guesses import Guesses
from decert.programs.estimate.rehearsal import Rehearsal
from decert.programs.gateway.cast import PROBE, Cast, check_prices, hosts_notice, probing
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.replay import Replay
from decert.programs.judging.juror import Juror
from decert.programs.judging.ruling import Ruling, rule
from decert.programs.judging.seat import Seat
from decert.programs.stream import in_order
from decert.terminal import Terminal


class AuditedRuling(Ruling):
    """`audit` is that of the certificate whose reasons were measured."""

    audit: AuditRow | None = None


class Hearings:
    def __init__(self, seats: Mapping[str, Seat], docket: Docket, measures: Sequence[str]) -> None:
        self._seats, self._docket, self._measures = seats, docket, measures
        self._casts = {name: seat.cast(roles_for(measures)) for name, seat in seats.items()}

    @property
    def cast(self) -> Cast:
        return [member for cast in self._casts.values() for member in cast]

    def rehearse(self, store: CallStore, most: int) -> Estimate:
        with closing(Rehearsal(store, [case.row for case in self._docket.cases], most)) as rehearsal:
            hearings = [_Hearing(seat, self._measures, rehearsal) for seat in self._seats.values()]

            async def before_each(material: Material) -> None:
                for hearing in hearings:
                    await hearing.heard(material)

            for material in self._docket.materials(rehearsal.drawn):
                rehearsal.take(Guesses(material.pool), before_each(material))
        return rehearsal.estimate(len(self._docket.cases))

    def hold(self, store: CallStore, folder: Path, max_cost: float | None, terminal: Terminal) -> list[Showing]:
        showings = []
        self._before_any_is_paid(store, max_cost, terminal)
        for number, (name, seat) in enumerate(self._seats.items()):
            path = folder / f"verdicts-{number + 1}-{'-'.join(re.findall(r'[A-Za-z0-9.]+', name))[-60:]}.jsonl"
            with closing(Gateway(self._casts[name], store, terminal, max_cost)) as gateway:
                outcomes = self._outcomes(name, _Hearing(seat, self._measures, gateway), gateway, path, terminal)
            overlap = None if seat.seen is None else self._docket.overlap[number]
            showings.append(Showing(name, outcomes, str(path), overlap, seat.settings.weights))
            del gateway
            gc.collect()  # two models may not fit
        return showings

    def _before_any_is_paid(self, store: CallStore, max_cost: float | None, terminal: Terminal) -> None:
        """A later judge's wrong name or key must not cost an earlier judge's calls."""
        if len(self._seats) == 1:
            return
        for cast in self._casts.values():
            terminal.say_once(hosts_notice(cast))
        if max_cost is not None:
            check_prices(self.cast)
        for seat in (seat for seat in list(self._seats.values())[1:] if not seat.settings.in_process):
            brief = probing(seat.settings)
            with (
                closing(Gateway([("judge", brief)], store, Terminal(quiet=True), max_cost)) as gateway,
                suppress(CallFailed),
            ):
                gateway.run(gateway.ask("judge", brief, ChatRequest(PROBE.messages, PROBE.form)))

    def _outcomes(
        self, name: str, hearing: "_Hearing", gateway: Gateway, path: Path, terminal: Terminal
    ) -> list[Outcome]:
        outcomes = []
        with writing(path) as draft, terminal.progress(name, len(self._docket.cases), note=gateway.ledger) as advance:
            for ruling, outcome in in_order(self._docket.materials(), hearing.heard, gateway, advance):
                draft.add(ruling.model_dump_json())
                outcomes.append(outcome)
        return outcomes


class _Hearing:
    def __init__(self, seat: Seat, measures: Sequence[str], gateway: Replay) -> None:
        self._juror = Juror(seat, gateway)
        self._examiner, self._measures = Examiner(self._juror, gateway), measures

    async def heard(self, material: Material) -> tuple[AuditedRuling, Outcome]:
        pool = material.pool
        [original], [swapped] = await self._juror.in_both_orders(pool)
        rates: dict[str, tuple[float, float]] = {
            "valid_certificates": (sum(not (each.invalid or each.failure) for each in (original, swapped)), 2)
        }
        shown = pool.in_hash_order() if pool.unordered else pool
        first, problem, audit = original if shown is pool else swapped, None, None
        for measure in () if first.failure else self._measures:
            try:
                if measure != "certificate":
                    rates |= await getattr(self._examiner, measure)(shown, first, material.checklist)
                elif audit := await self._examiner.audited(shown, first):
                    rates |= {name: (getattr(audit, name) or 0, 1) for name in SCORES}
            except CallFailed as error:
                problem = str(error)
        failure = original.failure or swapped.failure
        cut_off = sum(each.finish_reason == "length" and not each.verdict for each in (original, swapped))
        outcome = Outcome(original.verdict, swapped.verdict, rates, failure, problem, cut_off)
        return AuditedRuling(**vars(rule(pool.id, [original, swapped])), audit=audit), outcome
