"""Where rows come from: a JSON Lines file, the Hub, or a list of dicts."""

import gzip
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from decert.errors import InputError

Data = str | PathLike[str] | Iterable[Mapping[str, Any]]

SAMPLE = Path(__file__).parent.with_name("sample") / "pools.jsonl"
HELPSTEER3 = "nvidia/HelpSteer3"
_HELPSTEER3_REVISION = "f6d145777bcbde96137596340fab89793acd1031"
MAX_ROW_BYTES = 4 * 2**20


def source_name(data: Data) -> str:
    return str(data) if isinstance(data, str | PathLike) else "the given rows"


def source_rows(data: Data, split: str | None = None) -> Iterator[tuple[str, Any]]:
    """Each row, after the words that say where it stands."""
    if isinstance(data, str) and data.lower() == HELPSTEER3.lower() and not Path(data).is_file():
        return json_lines(_download_helpsteer3(split or "train"), HELPSTEER3)
    if split:
        raise InputError(f"{source_name(data)}: a split can be chosen only for {HELPSTEER3}")
    if isinstance(data, str | PathLike):
        return json_lines(Path(data).expanduser())
    return _listed_rows(data)


def json_lines(path: Path, name: str | None = None) -> Iterator[tuple[str, Any]]:
    name = name or str(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_ROW_BYTES + 1), b""), start=1):
                if not line.isspace():
                    place = f"{name}, line {number}"
                    yield place, _decode(line, place)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name}: {getattr(error, 'strerror', None) or error}") from None


def _decode(line: bytes, place: str) -> Any:
    if len(line) > MAX_ROW_BYTES:
        raise InputError(f"{place}: the row is larger than the limit of {MAX_ROW_BYTES // 2**20} MiB")
    try:
        return from_json(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{place}: not UTF-8 text. Save the file as UTF-8 JSON Lines.") from None
    except ValueError as error:
        problem = str(error).replace("line 1 ", "").replace("at line 2 column 0", "at the end of the line")
        raise InputError(f"{place}: not valid JSON ({problem}). Each line should hold one whole JSON object.") from None


def _listed_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, Any]]:
    for number, row in enumerate(rows, start=1):
        place = f"row {number}"
        try:
            line = to_json(row)  # so that these rows meet the same checks as a file's
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        yield place, _decode(line, place)


def _download_helpsteer3(split: str) -> Path:
    from huggingface_hub import hf_hub_download

    if split not in ("train", "validation"):
        raise InputError(f"{HELPSTEER3} has the splits train and validation, and no {split!r}")
    try:
        name = f"preference/{split}.jsonl.gz"
        return Path(hf_hub_download(HELPSTEER3, name, repo_type="dataset", revision=_HELPSTEER3_REVISION))
    except Exception as error:  # the Hub's client passes on the errors of whichever HTTP library it uses
        raise InputError(f"{HELPSTEER3} could not be fetched from the Hub: {error}") from None
