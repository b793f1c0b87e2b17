"""Rows from a file: JSON Lines, JSON, CSV or TSV, each also gzipped, or Parquet."""

import io
from collections.abc import Container, Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from decert.data.lines import MAX_ROW_BYTES, OnBad, Rows, bounded_lines, opened, refuse, too_large
from decert.data.tables import table_rows
from decert.errors import InputError

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".txt", ".gz", ".xlsx")

_MAX_ARRAY_BYTES = 256 * 2**20
_PARQUET_ROWS = 256


def file_rows(path: Path, name: str | None = None, known: Container[str] = (), on_bad: OnBad = refuse) -> Rows:
    """`known` has the keys of the column names by which a table's header is found."""
    name, kind = name or str(path), _kind_of(path)
    if kind in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{name}: a workbook cannot be read. Save the sheet as CSV in UTF-8.")
    if is_table(path):
        return table_rows(path, known, on_bad)
    if kind == ".parquet":
        return _parquet_rows(path, on_bad)
    return _json_rows(path, name, on_bad) if kind == ".json" else json_lines(path, name, on_bad)


def is_table(path: Path) -> bool:
    return _kind_of(path) in (".csv", ".tsv")


def json_lines(path: Path, name: str | None = None, on_bad: OnBad = refuse) -> Rows:
    name = name or str(path)
    with opened(path, name) as file:
        for number, line in bounded_lines(file, name, on_bad):
            place = f"{name}, line {number}"
            try:
                if text := line.decode("utf-8-sig").strip():
                    yield place, from_json(text)
            except UnicodeDecodeError:
                # The whole file is in another encoding, and its plain lines would only be a part of it.
                raise InputError(f"{place}: not UTF-8 text. Save the file as UTF-8 JSON Lines.") from None
            except ValueError as error:
                problem = str(error).replace("line 1 ", "")
                on_bad(InputError(f"{place}: not valid JSON ({problem}). Each line should hold one whole JSON object."))


def object_rows(rows: Iterable[object], called: str, on_bad: OnBad) -> Rows:
    """They go through JSON, so that they meet the same checks as a file's. A NaN is a missing value."""
    for number, row in enumerate(rows, start=1):
        place = f"{called} {number}"
        try:
            line = to_json(row, inf_nan_mode="null", bytes_mode="base64", fallback=_plain)
        except ValueError as error:
            on_bad(InputError(f"{place}: {error}"))
            continue
        if len(line) > MAX_ROW_BYTES:
            on_bad(too_large(place))
        else:
            yield place, from_json(line)


def _plain(value: Any) -> Any:
    """NumPy's values are read. Any other, such as an image in a column that nobody wants, is only its type."""
    return value.tolist() if hasattr(value, "tolist") else {"unreadable": type(value).__name__}


def _json_rows(path: Path, name: str, on_bad: OnBad) -> Rows:
    """Data sets' own `to_json` writes JSON Lines under this suffix."""
    with opened(path, name) as file:
        start = file.read(io.DEFAULT_BUFFER_SIZE)
        if not start.decode("utf-8-sig", "ignore").lstrip().startswith(("[", "{\n", "{\r")):
            return json_lines(path, name, on_bad)
        if len(content := start + file.read(_MAX_ARRAY_BYTES)) > _MAX_ARRAY_BYTES:
            raise InputError(f"{name}: a JSON file is at most {_MAX_ARRAY_BYTES // 2**20} MiB. Use JSON Lines.")
    try:
        rows = from_json(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{name}: not UTF-8 text. Save the file as JSON in UTF-8.") from None
    except ValueError as error:
        raise InputError(f"{name}: not valid JSON ({error})") from None
    return object_rows(rows if isinstance(rows, list) else [rows], f"{name}, item", on_bad)


def _parquet_rows(path: Path, on_bad: OnBad) -> Rows:
    import pyarrow.parquet

    with opened(path, str(path)) as file:
        try:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(_PARQUET_ROWS)
            yield from object_rows(chain.from_iterable(batch.to_pylist() for batch in batches), f"{path}, row", on_bad)
        except pyarrow.ArrowException as error:
            raise InputError(f"{path}: not valid Parquet ({error})") from None


def _kind_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
