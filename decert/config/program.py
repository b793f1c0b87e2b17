"""A program: the prompt of one role, as `decert optimize` saves it and `program:` names it."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, JsonValue, PlainSerializer, PrivateAttr

from decert.errors import InputError
from decert.records import Record, digest
from decert.stored import read_record

PROGRAM_FORMAT = 1


class Program(Record):
    """`signature` names the fields that it was made for. `seen` has a digest of each prompt that shaped it, and
    `report` says how it fared."""

    format_version: int = PROGRAM_FORMAT
    role: str
    signature: str
    instructions: str = Field(min_length=1)
    demos: list[dict[str, JsonValue]] = Field(default_factory=list)
    seen: list[str] = Field(default_factory=list)
    report: dict[str, JsonValue] = Field(default_factory=dict)
    _path: Path | None = PrivateAttr(default=None)

    @cached_property
    def identity(self) -> str:
        return digest(self.signature, self.instructions, self.demos)[:12]

    @property
    def path(self) -> Path | None:
        return self._path


def read_program(path: Path) -> Program:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    program = read_record(path, Program)
    program._path = path
    return program


def _from_path(written: Any) -> Any:
    if isinstance(written, Program):
        return written
    if not isinstance(written, str | Path):
        raise ValueError("should be the path of a file from `decert optimize`")
    try:
        return read_program(Path(written).expanduser())
    except InputError as error:
        raise ValueError(str(error)) from None


# Read once, with the config, so that a run keeps one prompt whatever becomes of the file.
ProgramFile = Annotated[Program, BeforeValidator(_from_path), PlainSerializer(lambda program: str(program.path))]
