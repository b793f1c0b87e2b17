"""Rows from a file: JSON Lines, a JSON array, CSV or TSV, each also gzipped."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from pydantic_core import from_json

from decert.errors import InputError

# Each row, after the words that say where it stands.
Rows = Iterator[tuple[str, Any]]

MAX_ROW_BYTES = 4 * 2**20
_MAX_ARRAY_BYTES = 256 * 2**20


def file_rows(path: Path, name: str | None = None) -> Rows:
    if is_table(path):
        return csv_rows(path)
    return _json_rows(path, name or str(path)) if _kind_of(path) == ".json" else json_lines(path, name)


def is_table(path: Path) -> bool:
    return _kind_of(path) in (".csv", ".tsv")


def json_lines(path: Path, name: str | None = None) -> Rows:
    name = name or str(path)
    with _opened(path, name) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_ROW_BYTES + 1), b""), start=1):
            if not line.isspace():
                place = f"{name}, line {number}"
                yield place, decoded(line, place)


def decoded(line: bytes, place: str) -> Any:
    if len(line) > MAX_ROW_BYTES:
        raise InputError(f"{place}: the row is larger than the limit of {MAX_ROW_BYTES // 2**20} MiB")
    try:
        return from_json(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{place}: not UTF-8 text. Save the file as UTF-8 JSON Lines.") from None
    except ValueError as error:
        problem = str(error).replace("line 1 ", "").replace("at line 2 column 0", "at the end of the line")
        raise InputError(f"{place}: not valid JSON ({problem}). Each line should hold one whole JSON object.") from None


def csv_rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that holds anything, after its place as a spreadsheet numbers it. Column names are in lower case."""
    csv.field_size_limit(MAX_ROW_BYTES)
    with _parsing(str(path), "CSV"), _opened(path, str(path)) as raw:
        file = io.TextIOWrapper(raw, encoding="utf-8-sig", newline="")
        delimiter = max(",;\t", key=file.readline(MAX_ROW_BYTES).count)
        file.seek(0)
        rows = csv.reader(file, delimiter=delimiter, strict=True)
        names = [name.strip().lower() for name in next(rows, [])]
        for number, cells in enumerate(rows, start=2):
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(f"{path}, row {number}: has more cells than the first row has column names")
            if any(cell.strip() for cell in cells):
                yield f"{path}, row {number}", dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


def _json_rows(path: Path, name: str) -> Rows:
    """Data sets' own `to_json` writes JSON Lines under this suffix."""
    with _parsing(name, "JSON"), _opened(path, name) as file:
        start = file.read(io.DEFAULT_BUFFER_SIZE)
        if not start.decode("utf-8-sig", "ignore").lstrip().startswith("["):
            return json_lines(path, name)
        if len(content := start + file.read(_MAX_ARRAY_BYTES)) > _MAX_ARRAY_BYTES:
            raise InputError(f"{name}: a JSON file is at most {_MAX_ARRAY_BYTES // 2**20} MiB. Use JSON Lines.")
        rows = from_json(content.decode("utf-8-sig"))
    return ((f"{name}, item {number}", row) for number, row in enumerate(rows, start=1))


def _kind_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def _opened(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def _parsing(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text. Save the file as {kind} in UTF-8.") from None
    except (csv.Error, ValueError) as error:
        raise InputError(f"{name}: not valid {kind} ({error})") from None
