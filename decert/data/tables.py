"""Rows from a CSV or TSV file, and from a JSON array."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from decert.data.source import MAX_ROW_BYTES
from decert.errors import InputError

_MAX_ARRAY_BYTES = 256 * 2**20


def csv_rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that holds anything, after its place as a spreadsheet numbers it. Column names are in lower case."""
    csv.field_size_limit(MAX_ROW_BYTES)
    with _reading(path, "CSV"), path.open(encoding="utf-8-sig", newline="") as file:
        delimiter = max(",;\t", key=file.readline(MAX_ROW_BYTES).count)
        file.seek(0)
        rows = csv.reader(file, delimiter=delimiter, strict=True)
        names = [name.strip().lower() for name in next(rows, [])]
        for number, cells in enumerate(rows, start=2):
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(f"{path}, row {number}: has more cells than the first row has column names")
            if any(cell.strip() for cell in cells):
                yield f"{path}, row {number}", dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


def array_rows(path: Path) -> Iterator[tuple[str, Any]]:
    with _reading(path, "JSON"):
        if path.stat().st_size > _MAX_ARRAY_BYTES:
            raise InputError(f"{path}: a JSON file is at most {_MAX_ARRAY_BYTES // 2**20} MiB. Use JSON Lines.")
        rows = from_json(path.read_text(encoding="utf-8-sig"))
    if not isinstance(rows, list):
        raise InputError(f"{path}: should hold a list of rows. Name a JSON Lines file .jsonl.")
    return ((f"{path}, item {number}", row) for number, row in enumerate(rows, start=1))


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save the file as {kind} in UTF-8.") from None
    except (csv.Error, ValueError) as error:
        raise InputError(f"{path}: not valid {kind} ({error})") from None
