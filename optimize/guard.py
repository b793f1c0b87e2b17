"""Ends an optimiser's work at the first failure. DSPy's optimisers would score any `Exception` as 0, and go on."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any, Self, TypeVar

Result = TypeVar("Result")


class Aborted(BaseException):
    """Passes through the optimisers' handlers."""


class Guard:
    def __init__(self) -> None:
        self._outcome: Future[Any] = Future()

    def run(self, optimise: Callable[[], Result]) -> Result:
        """On a thread of its own, since the optimisers wait for all their threads even after Ctrl-C."""

        def work() -> None:
            with suppress(Aborted), self.watching():
                self._outcome.set_result(optimise())

        Thread(target=work, name="decert-optimiser", daemon=True).start()
        try:
            result: Result = self._outcome.result()
        finally:
            self._outcome.cancel()
        return result

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A failure in here is raised by `run`. From then on, nothing gets in."""
        if self._outcome.done():
            raise Aborted
        try:
            yield
        except Exception as error:
            with suppress(Exception):  # another thread failed first
                self._outcome.set_exception(error)
            raise Aborted from None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self
