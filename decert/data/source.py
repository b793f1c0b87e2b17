"""Where rows come from: a file, a benchmark's folder, a public set by its name, or a list of dicts."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from decert.data.downloads import PAIR_SETS, files_of, pair_set_named
from decert.data.files import Rows, decoded, file_rows
from decert.errors import InputError

Data = str | PathLike[str] | Iterable[Mapping[str, Any]]

SAMPLE = Path(__file__).parent.with_name("sample") / "pools.jsonl"

# The files of a run folder, of RM-Bench and of LLMBar.
_IN_A_FOLDER = ("pools.jsonl", "*_filtered.json", "dataset.json", "**/dataset.json")


def source_name(data: Data) -> str:
    return str(data) if isinstance(data, str | PathLike) else "the given rows"


def source_rows(data: Data, split: str | None = None) -> Rows:
    if name := pair_set_named(data):
        return (row for called, path in files_of(name, split) for row in file_rows(path, called))
    if split:
        raise InputError(f"{source_name(data)}: a split can be chosen only for {', '.join(PAIR_SETS)}")
    if not isinstance(data, str | PathLike):
        return _listed_rows(data)
    path = Path(data).expanduser()
    return (row for file in _files_in(path) for row in file_rows(file)) if path.is_dir() else file_rows(path)


def _files_in(folder: Path) -> list[Path]:
    for pattern in _IN_A_FOLDER:
        if files := sorted(folder.glob(pattern)):
            return files
    raise InputError(f"{folder}: is a directory, and neither a run folder, RM-Bench nor LLMBar. Name a file in it.")


def _listed_rows(rows: Iterable[Mapping[str, Any]]) -> Rows:
    for number, row in enumerate(rows, start=1):
        place = f"row {number}"
        try:
            line = to_json(row)  # so that these rows meet the same checks as a file's
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, decoded(line, place)
