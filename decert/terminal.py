"""Messages and progress, on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stderr, redirect_stdout
from io import StringIO
from typing import Any, TextIO

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_LOG_INTERVAL_SECONDS = 30
_PACE_SECONDS = 600  # the time left follows from the steps of this long


def printable(text: str) -> str:
    """Users' and servers' text must not steer the terminal."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    return f"${amount:,.2f}" if amount >= 1 else f"${amount:.4f}"


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._stream: TextIO | None = None
        self._said: set[str] = set()

    def say(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=self._stream or sys.stderr, flush=True)

    def say_once(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self.say(message)

    def muting_libraries(self) -> AbstractContextManager[object]:
        """For libraries that draw progress bars of their own."""
        return redirect_stderr(StringIO()) if self.quiet else nullcontext()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Silences all but this terminal, for libraries that print as they go. Start any progress bar first."""
        self._stream = sys.stderr
        try:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                yield
        finally:
            self._stream = None

    def confirms(self, question: str) -> bool | None:
        """None if nobody is there to ask."""
        from rich.console import Console

        if not (Console().is_jupyter or (sys.stdin and sys.stdin.isatty())):
            return None
        print(printable(question), "[y/N] ", end="", file=sys.stderr, flush=True)
        try:
            return input().strip().lower() in ("y", "yes")
        except (EOFError, NotImplementedError):  # the second is from a notebook that runs unattended
            return None

    @contextmanager
    def progress(self, what: str, total: int | None = None, note: object = "") -> Iterator[Callable[..., None]]:
        """Yields a function that counts one step, or sets `completed` and `total`. A log gets lines, and no bar.
        `note` is turned into text anew each time that it is shown."""
        from rich import progress
        from rich.console import Console

        console = Console(file=self._stream or sys.stderr)
        hidden = self.quiet or not (console.is_terminal or console.is_jupyter)
        counts, left = progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
        columns = ("{task.description}", progress.BarColumn(), counts, left, "left", "{task.fields[note]}")
        bar = progress.Progress(
            *columns, console=console, disable=hidden, redirect_stdout=False, speed_estimate_period=_PACE_SECONDS
        )
        logged = time.monotonic()
        with bar:
            task = bar.add_task(what, total=total, note=note)

            def advance(**counts: Any) -> None:
                nonlocal logged
                bar.update(task, **(counts or {"advance": 1}))
                if hidden and time.monotonic() - logged > _LOG_INTERVAL_SECONDS:
                    logged = time.monotonic()
                    [now] = bar.tasks
                    parts = (f"{now.completed:,.0f} of {now.total:,}", f"{left.render(now)} left", str(note))
                    self.say(f"{what}: {', '.join(filter(None, parts))}")

            yield advance
