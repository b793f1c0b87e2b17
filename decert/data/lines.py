"""A file's lines, none longer than a row may be."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, AnyStr, NoReturn, cast

from decert.errors import InputError, TooLarge

# Each row, after the words that say where it stands.
Rows = Iterator[tuple[str, Any]]
# Takes the fault of one row. If it returns, reading goes on.
OnBad = Callable[[InputError], None]

MAX_ROW_BYTES = 4 * 2**20


def refuse(error: InputError) -> NoReturn:
    raise error from None


def too_large(place: str) -> TooLarge:
    return TooLarge(f"{place}: the row is larger than the limit of {MAX_ROW_BYTES // 2**20} MiB")


def bounded_lines(file: IO[AnyStr], name: str, on_bad: OnBad) -> Iterator[tuple[int, AnyStr]]:
    """With their numbers."""
    number = 0
    while line := file.readline(MAX_ROW_BYTES + 1):
        number += 1
        if len(line) <= MAX_ROW_BYTES:
            yield number, line
            continue
        on_bad(too_large(f"{name}, line {number}"))
        while line and line[-1:] not in ("\n", b"\n"):
            line = file.readline(MAX_ROW_BYTES)


@contextmanager
def opened(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
