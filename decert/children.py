"""Processes that DeCert starts. None outlives the block that started it."""

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO

_GRACE_SECONDS = 30
_STANDARD_ERROR = 2


@contextmanager
def child(
    command: Sequence[str], variables: Mapping[str, str], log: IO[bytes] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """With no `log`, its output goes to standard error. It leads a process group, so that its own children end too."""
    with _ending_cleanly():
        process = subprocess.Popen(
            command,
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log or _STANDARD_ERROR,
            stderr=log,
            start_new_session=True,
        )
        # If this process is killed outright, the watcher's input ends.
        watch = ["sh", "-c", f"read _; kill -TERM -{process.pid}"]
        watcher = subprocess.Popen(watch, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True)
        try:
            yield process
        finally:
            try:
                _signal(process, signal.SIGTERM)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_GRACE_SECONDS)
            finally:
                _signal(process, signal.SIGKILL)
                watcher.kill()
                watcher.communicate()
                process.wait()


def _signal(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # the group is gone
        os.killpg(process.pid, number)


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """By default, a scheduler's SIGTERM or a closed terminal would end this process before it could stop the child."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [each for each in (signal.SIGTERM, signal.SIGHUP) if is_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
