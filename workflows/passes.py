"""Passes over a run's rows, with a round of batches between each two."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from decert.folders.run import PoolFolder, RunDraft
from decert.programs.gateway.gateway import Gateway

Found = TypeVar("Found")


@contextmanager
def last_pass(
    go_through: Callable[[RunDraft], Found], folder: PoolFolder, gateway: Gateway
) -> Iterator[tuple[RunDraft, Found]]:
    """The first pass that leaves no request waiting for a batch, with the files that it drafted."""
    gateway.run_batches()  # those that an earlier run left out
    while True:
        with folder.drafting() as draft:
            found = go_through(draft)
            if not gateway.run_batches():
                yield draft, found
                return
