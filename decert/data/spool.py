"""Checked rows wait on disk: memory stays flat, and the source may be a pipe, or change during a long run."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile, gettempdir
from typing import IO, Generic, TypeVar

from pydantic import TypeAdapter

from decert.errors import needing_space

Row = TypeVar("Row")


class Spool(Generic[Row]):
    def __init__(self, file: IO[bytes], form: TypeAdapter[Row]) -> None:
        self._file, self._form = file, form

    def add(self, row: Row) -> None:
        self._file.write(self._form.dump_json(row, exclude_defaults=True) + b"\n")

    def rows(self, numbers: Container[int]) -> Iterator[Row]:
        """Those with these numbers, from 0. Each call starts afresh."""
        self._file.seek(0)
        return (self._form.validate_json(line) for number, line in enumerate(self._file) if number in numbers)


@contextmanager
def spooling(form: TypeAdapter[Row]) -> Iterator[Spool[Row]]:
    with needing_space(gettempdir()), TemporaryFile() as file:
        yield Spool(file, form)
