"""Reading a record that DeCert stored, of a format that this release knows."""

from pathlib import Path
from typing import TypeVar

from pydantic_core import from_json

from decert.errors import InputError
from decert.records import Record, located

Stored = TypeVar("Stored", bound=Record)


def read_record(path: Path, kind: type[Stored]) -> Stored:
    try:
        content = from_json(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    if isinstance(content, dict):
        require_format(path, content.get("format_version"), kind.model_fields["format_version"].default)
    with located(str(path)):
        return kind.model_validate(content)


def require_format(path: Path, found: object, known: int) -> None:
    if found is None:
        raise InputError(f"{path}: has no format_version, so DeCert did not write it")
    if found not in range(1, known + 1):
        raise InputError(f"{path}: has format {found}, and this DeCert reads up to {known}. A newer one may read it.")
