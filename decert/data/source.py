"""Where rows come from: a file, a benchmark's folder, a public set or a Hub data set by its name, or Python objects."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from decert.data.downloads import PAIR_SETS, files_of, pair_set_named
from decert.data.files import SUFFIXES, file_rows, object_rows
from decert.data.lines import OnBad, Rows, refuse
from decert.errors import InputError

Data = str | PathLike[str] | Iterable[Mapping[str, Any]]

SAMPLE = Path(__file__).parent.with_name("sample") / "pools.jsonl"

# The files of a run folder, of RM-Bench and of LLMBar.
_IN_A_FOLDER = ("pools.jsonl", "*_filtered.json", "dataset.json", "**/dataset.json")
_HUB_NAME = re.compile(r"(\w[\w.-]*)/[\w.-]+(:[\w.-]+)?")


def source_name(data: Data) -> str:
    return str(data) if isinstance(data, str | PathLike) else "the given rows"


def source_rows(data: Data, split: str | None = None, known: Container[str] = (), on_bad: OnBad = refuse) -> Rows:
    if name := pair_set_named(data):
        return (row for called, path in files_of(name, split) for row in file_rows(path, called, known, on_bad))
    if is_on_the_hub(data):
        return object_rows(_split_of(_from_the_hub(str(data)), split, str(data)), f"{data}, row", on_bad)
    if isinstance(data, Mapping):  # a DatasetDict
        return object_rows(_split_of(data, split, source_name(data)), "row", on_bad)
    if split:
        raise InputError(f"{source_name(data)}: a split can be chosen only on the Hub, or for {', '.join(PAIR_SETS)}")
    if not isinstance(data, str | PathLike):
        return object_rows(data.to_dict("records") if hasattr(data, "iterrows") else data, "row", on_bad)  # type: ignore[attr-defined]
    path = Path(data).expanduser()
    return (
        row for file in (_files_in(path) if path.is_dir() else [path]) for row in file_rows(file, None, known, on_bad)
    )


def rereadable(data: Data) -> Data:
    if not isinstance(data, str | PathLike):
        return list(data) if isinstance(data, Iterator) else data
    if Path(data).is_fifo():
        raise InputError(f"{data}: is read more than once here, so it cannot come from a pipe")
    return data


def is_on_the_hub(data: object) -> bool:
    """A mistyped path is no name to ask the Hub for."""
    if not isinstance(data, str) or not (name := _HUB_NAME.fullmatch(data)):
        return False
    return not Path(name[1]).exists() and not data.lower().endswith(SUFFIXES)


def _from_the_hub(name: str) -> Mapping[str, Any]:
    import datasets

    try:
        splits: Mapping[str, Any] = datasets.load_dataset(*name.split(":"))
    except Exception as error:  # it passes on the errors of the Hub's client, and of each file's reader
        raise InputError(f"{name}: is no file, and could not be loaded from the Hub: {error}") from None
    return splits


def _split_of(splits: Mapping[str, Any], split: str | None, name: str) -> Iterable[object]:
    if not all(hasattr(rows, "column_names") for rows in splits.values()):
        raise InputError(f"{name}: should be a list of rows, and is one dict")
    if (split := split or (next(iter(splits)) if len(splits) == 1 else "train")) not in splits:
        raise InputError(f"{name}: has the splits {', '.join(splits)}. Choose one with --split.")
    rows: Iterable[object] = splits[split]
    return rows


def _files_in(folder: Path) -> list[Path]:
    for pattern in _IN_A_FOLDER:
        if files := sorted(folder.glob(pattern)):
            return files
    raise InputError(f"{folder}: is a directory, and neither a run folder, RM-Bench nor LLMBar. Name a file in it.")
