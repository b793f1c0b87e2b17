"""What the rewards share: a way to the models, and what becomes of a failure."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from decert.errors import DecertError, EndpointError, NotAsked
from decert.programs.gateway.cast import Cast
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.line import Line, OnALine
from decert.programs.gateway.loop import all_of
from decert.terminal import Terminal
from decert.training.ranks import rank, world_size

# TRL's plain and conversational forms.
Text = str | Sequence[Mapping[str, Any]]

_HOPELESS_BATCHES = 3


class Reward(OnALine):
    """It is not async: TRL would call it on another thread, where the processes cannot exchange their completions."""

    def __init__(self, cast: Cast, store: str | PathLike[str] | None, max_cost: float | None, quiet: bool) -> None:
        self.__name__ = type(self).__name__  # by which TRL logs it
        self._terminal = Terminal(quiet)
        if store is not None and world_size() > 1:  # a store takes one writer
            store = Path(store) / f"rank-{rank()}"
        self._line = Line(cast, store, max_cost and max_cost / world_size(), self._terminal)
        self._failures: list[str] = []
        self._failed_batches = 0

    def _rewards(
        self, jobs: Sequence[Callable[[Gateway], Coroutine[Any, Any, list[float | None]]]], sizes: Sequence[int]
    ) -> list[list[float | None]]:
        """Training outlasts a server that is away for a batch or two. It must not go on for hours with no reward."""
        gateway, self._failures = self._line.gateway(), []
        try:
            rewards = gateway.run(all_of(job(gateway) for job in jobs))
        except (EndpointError, NotAsked) as error:
            if not gateway.has_given_up:  # the cost cap
                raise
            rewards, self._failures = [[None] * size for size in sizes], [str(error)]
        is_lost = bool(self._failures) and not any(reward for group in rewards for reward in group)
        self._failed_batches = self._failed_batches + 1 if is_lost else 0
        if self._failed_batches >= _HOPELESS_BATCHES:
            raise DecertError(f"{self._failed_batches} batches in a row got no reward. {self._failures[0]}")
        if self._failures:
            self._terminal.say(f"{self.__name__}: {len(self._failures):,} failures in this batch. {self._failures[0]}")
        return rewards


def text_of(completion: Text) -> str:
    if isinstance(completion, str):
        return completion
    return "\n".join(turn.get("content") or "" for turn in completion if turn.get("role", "assistant") == "assistant")
