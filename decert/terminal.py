"""Messages and progress, on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr
from io import StringIO
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_INTERVAL_SECONDS = 30


def printable(text: str) -> str:
    """Users' and servers' text must not steer the terminal."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet

    def say(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=sys.stderr, flush=True)

    def muting_libraries(self) -> AbstractContextManager[object]:
        """For libraries that draw progress bars of their own."""
        return redirect_stderr(StringIO()) if self.quiet else nullcontext()

    @contextmanager
    def progress(self, what: str, total: int | None = None) -> Iterator[Callable[..., None]]:
        """Yields a function that counts one step, or sets `completed` and `total`. A log gets lines, and no bar."""
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        hidden = self.quiet or not (console.is_terminal or console.is_jupyter)
        columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
        logged = time.monotonic()
        with progress.Progress(*columns, console=console, disable=hidden, redirect_stdout=False) as bar:
            task = bar.add_task(what, total=total)

            def advance(**counts: Any) -> None:
                nonlocal logged
                bar.update(task, **(counts or {"advance": 1}))
                if hidden and time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
                    logged = time.monotonic()
                    self.say(f"{what}: {bar.tasks[0].completed:,.0f} of {bar.tasks[0].total:,}")

            yield advance
