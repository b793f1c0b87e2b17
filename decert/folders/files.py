"""Writing so that a crash leaves the old file or the new one."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from decert.errors import InputError
from decert.records import Record

LOCK_FILE = ".lock"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Makes the folder, and keeps other processes out of it."""
    lock = FileLock(folder / LOCK_FILE, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another decert process is working in this folder") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be used as the output folder ({error.strerror})") from None
    try:
        yield
    finally:
        lock.release()


class Draft:
    """The next content of a file. Closing it throws it away, unless it was published."""

    def __init__(self, path: Path) -> None:
        self._target, self.path = path, path.with_name(f".{path.name}.partial")
        self._file = self.path.open("w", encoding="utf-8", newline="\n")

    def add(self, line: str) -> None:
        self._file.write(f"{line}\n")

    def finish(self) -> None:
        """A full disk shows here at the latest."""
        if self._file.closed:
            return
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()

    def publish(self) -> None:
        self.path.replace(self._target)

    def close(self) -> None:
        with suppress(OSError):  # what could not be written is being thrown away
            self._file.close()
        self.path.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[Draft]:
    with closing(Draft(path)) as draft:
        yield draft
        draft.finish()
        draft.publish()


def write_text(path: Path, text: str) -> None:
    with writing(path) as draft:
        draft.add(text)


def write_record(path: Path, record: Record) -> None:
    write_text(path, record.model_dump_json(indent=2))


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
