"""A judge to call from Python."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import Literal

from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.pool import Conversation
from decert.data.reader import Reader
from decert.data.source import Data
from decert.programs.gateway.line import Line, OnALine
from decert.programs.judging.bench import Bench, Court
from decert.programs.judging.ruling import Ruling
from decert.programs.judging.seat import JudgeName
from decert.programs.stream import in_order
from decert.terminal import Terminal


class Judge(OnALine):
    """Gives a verdict with its certificate for each pair.

    `judge` is a judge folder or a model, by default the config's first judge. A folder runs in this process, unless
    `api_base` names a server from `decert serve`. The `samples` of each order vote, or with `choose="audit"` the one of
    the highest audited quality decides. With `abstain`, a verdict needs a positive verified margin. `store` is a folder
    that keeps the replies between runs.
    """

    def __init__(
        self,
        judge: JudgeName = None,
        config: Config | None = None,
        *,
        api_base: str | Sequence[str] | None = None,
        both_orders: bool = True,
        samples: int = 1,
        choose: Literal["vote", "audit"] = "vote",
        abstain: bool = False,
        temperature: float | None = None,
        max_tokens: int | None = None,
        grammar: bool = False,
        store: str | PathLike[str] | None = None,
        max_cost: float | None = None,
        quiet: bool = False,
    ) -> None:
        procedure = {"both_orders": both_orders, "choose": choose, "abstain": abstain}
        decoding = {"samples": samples, "temperature": temperature, "max_tokens": max_tokens, "grammar": grammar}
        self.court = Court.of(judge, config or load_config(), **procedure, **decoding, api_base=api_base)
        self._terminal = Terminal(quiet)
        self._line = Line(self.court.cast, store, max_cost, self._terminal)

    def __call__(
        self,
        prompt: Conversation,
        response_a: str,
        response_b: str,
        *,
        domain: str | None = None,
        reference: str | None = None,
    ) -> Ruling:
        gateway, pool = self._line.gateway(), self.court.pair(prompt, response_a, response_b, domain, reference)
        return gateway.run(Bench(self.court, gateway).ruling(pool))

    async def acall(
        self,
        prompt: Conversation,
        response_a: str,
        response_b: str,
        *,
        domain: str | None = None,
        reference: str | None = None,
    ) -> Ruling:
        gateway, pool = self._line.gateway(), self.court.pair(prompt, response_a, response_b, domain, reference)
        return await gateway.run_async(Bench(self.court, gateway).ruling(pool))

    def each(self, data: Data) -> Iterator[Ruling]:
        """Many rows at once, in their order. All are checked before the first is judged."""
        pools = list(Reader(data, None, self.court.seat.config.data, self._terminal).checked(self.court.pool_in))
        gateway = self._line.gateway()
        yield from in_order(pools, Bench(self.court, gateway).ruling, gateway)
