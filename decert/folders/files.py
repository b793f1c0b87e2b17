"""Writing so that a crash leaves the old file or the new one, and reading what was written."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

from filelock import FileLock, Timeout
from pydantic_core import from_json

from decert.data.source import located
from decert.errors import InputError
from decert.records import Record

Stored = TypeVar("Stored", bound=Record)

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


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_record(path: Path, record: Record) -> None:
    with replacing(path) as file:
        print(record.model_dump_json(indent=2), file=file)


def read_record(path: Path, kind: type[Stored]) -> Stored:
    try:
        content = from_json(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error})") from None
    if isinstance(content, dict):
        require_format(path, content.get("format_version"), kind.model_fields["format_version"].default)
    with located(str(path)):
        return kind.model_validate(content)


def require_format(path: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{path}: has format {found}, and this DeCert reads format {known}. A newer one may read it.")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
