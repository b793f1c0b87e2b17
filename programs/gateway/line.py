"""A way to the models that stays open for as long as the user's program runs."""

import weakref
from contextlib import ExitStack, closing
from os import PathLike
from threading import Lock
from typing import Any, Self

from decert.errors import DecertError
from decert.folders.call_store import CallStore
from decert.folders.summary import Usage
from decert.folders.workshop import Workshop
from decert.programs.gateway.cast import Cast, check_access
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.terminal import Terminal


class Line:
    """With no `folder`, replies are kept in a temporary file until it is closed."""

    def __init__(
        self, cast: Cast, folder: str | PathLike[str] | None, max_cost: float | None, terminal: Terminal
    ) -> None:
        check_cap(max_cost)
        workshop = None if folder is None else Workshop(folder)
        check_access(cast, workshop)
        self._cast, self._max_cost, self._terminal = cast, max_cost, terminal
        self._stack, self._lock = ExitStack(), Lock()
        self.store = self._stack.enter_context(workshop.opened() if workshop else closing(CallStore("")))
        self._gateway: Gateway | None = None
        self._finalizer = weakref.finalize(self, self._stack.close)

    def gateway(self) -> Gateway:
        """One that has given up is replaced, so that a server which comes back is used again."""
        with self._lock:
            if not self._finalizer.alive:
                raise DecertError("It has been closed, so it can ask no model.")
            if self._gateway is None or self._gateway.has_given_up:
                self._gateway = Gateway(self._cast, self.store, self._terminal, self._max_cost)
            return self._gateway

    def close(self) -> None:
        if self._gateway:
            self._gateway.close()
        self._finalizer()


class OnALine:
    """What a user's program keeps, and closes."""

    _line: Line

    @property
    def usage(self) -> dict[str, Usage]:
        """By role, since it was made."""
        return self._line.store.usage()

    def close(self) -> None:
        self._line.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Optimisers and trainers copy what they are given, and the copies share one store."""
        return self
