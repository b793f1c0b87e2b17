"""Gathers a pass's requests for batched roles, and has them answered before the next pass."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from decert.config.roles import RoleName, RoleSettings
from decert.errors import BadReply, Unavailable
from decert.folders.batches import BatchFolder
from decert.folders.call_store import CallStore
from decert.programs.gateway import prices
from decert.programs.gateway.call import Call, naming
from decert.programs.gateway.cast import Cast, check_access
from decert.programs.gateway.ledger import Ledger
from decert.terminal import Terminal

if TYPE_CHECKING:
    from decert.programs.batch.courier import Courier

_PROGRESS_SECONDS = 1
# A bad reply at temperature 0 tends to recur, and each try is paid for and takes a round.
_RETRIES_OF_A_BAD_REPLY = 2


class Batches:
    def __init__(self, folder: Path, cast: Cast, store: CallStore, ledger: Ledger, terminal: Terminal) -> None:
        self._folder, self._cast, self._store = BatchFolder(folder), cast, store
        self._ledger, self._terminal = ledger, terminal
        self._couriers: dict[object, tuple[RoleName, RoleSettings, Courier]] = {}
        self._queued: set[tuple[str, int]] = set()
        self._tries: Counter[str] = Counter()
        self._has_picked_up = False

    def had_bad_reply(self, call: Call) -> bool:
        """In this run."""
        return call.problem is not None and _custom_id(call) in self._tries

    async def queue(self, call: Call) -> None:
        """Raises the call's failure if another batch is not worth trying."""
        from decert.programs.batch.api import request_line

        settings = call.settings
        if not (samples := [sample for sample in call.samples if (call.key, sample) not in self._queued]):
            return
        call = call._replace(samples=samples)
        courier, custom_id = self._courier(call.role, settings), _custom_id(call)
        failure = courier.failures.get(custom_id)
        retries = settings.retries if failure or not call.problem else min(settings.retries, _RETRIES_OF_A_BAD_REPLY)
        if self._tries[custom_id] > retries or (failure and not isinstance(failure, Unavailable)):
            raise failure or BadReply(call.problem or "its batch came back without it")
        price = prices.price_of(settings, in_batch=True)
        await self._ledger.hold_for_batch(prices.most_usd(price, settings, call.request, len(samples)))
        courier.backlog.add(custom_id, call.asked, prices.input_tokens(call.request), request_line(call, custom_id))
        courier.failures.pop(custom_id, None)
        self._queued.update((call.key, sample) for sample in samples)
        self._tries[custom_id] += 1

    async def run(self) -> bool:
        if not self._has_picked_up:
            self._pick_up()
        couriers = [courier for *_, courier in self._couriers.values()]
        total = sum(len(each.backlog.waiting) + sum(len(sent.requests) for sent in each.earlier) for each in couriers)
        if not total or self._ledger.is_nearly_spent:
            return False
        self._terminal.say(
            f"Waiting for {total:,} requests in OpenAI's batches, which can take a day. If you stop this, they go on, "
            "and the same command picks them up."
        )
        deliveries = [asyncio.ensure_future(self._deliver(*entry)) for entry in self._couriers.values()]
        all_done = asyncio.gather(*deliveries)
        try:
            with self._terminal.progress("Batched requests", total, note=self._ledger) as advance:
                while (await asyncio.wait([all_done], timeout=_PROGRESS_SECONDS))[1]:
                    advance(completed=sum(sum(courier.done.values()) for courier in couriers))
            await all_done
        finally:
            all_done.cancel()
            for delivery in deliveries:
                delivery.cancel()
            await asyncio.gather(all_done, *deliveries, return_exceptions=True)
        self._queued.clear()
        self._ledger.release_batches()
        return True

    def close(self) -> None:
        for *_, courier in self._couriers.values():
            courier.backlog.close()

    def _pick_up(self) -> None:
        """Whatever the roles are now: the work is paid for. A key goes only to a server that the config names."""
        self._has_picked_up = True
        for sent in self._folder:
            there = [each for each in self._cast if each[1].provider == "openai" and each[1].address == sent.address]
            if there:
                role, settings = max(there, key=lambda each: each[1].model == sent.model)
                check_access([(role, settings)])
                self._courier(role, settings).earlier.append(sent)
            else:
                path = self._folder.path_of(sent)
                self._terminal.say(f"The batch in {path} is left waiting, since this build does not use its server.")

    def _courier(self, role: RoleName, settings: RoleSettings) -> "Courier":
        from decert.programs.batch.courier import Courier

        lane = settings.model, settings.address, settings.key_variable, settings.price
        if lane not in self._couriers:
            self._couriers[lane] = role, settings, Courier(settings, self._folder, self._store, self._ledger)
        return self._couriers[lane][2]

    async def _deliver(self, role: RoleName, settings: RoleSettings, courier: "Courier") -> None:
        with naming(role, settings):
            await courier.deliver()


def _custom_id(call: Call) -> str:
    return f"{call.key}-{call.samples[0]}"
