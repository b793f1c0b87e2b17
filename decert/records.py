"""What all records share: strict pydantic models, digests of their content, and readable validation errors."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from decert.errors import InputError

FieldPath = Sequence[str | int]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Foreign(Record):
    """Someone else's row, of which only some keys are read."""

    model_config = ConfigDict(extra="ignore")


class FieldError(ValueError):
    """A problem with one field. Whoever knows the file and the line adds them."""

    def __init__(self, path: FieldPath, problem: str) -> None:
        super().__init__(f"{'.'.join(map(str, path))}: {problem}" if path else problem)
        self.path = path
        self.problem = problem

    @classmethod
    def first_of(cls, error: ValidationError) -> "FieldError":
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        if isinstance(inner := first.get("ctx", {}).get("error"), FieldError):
            return cls((*first["loc"], *inner.path), inner.problem)
        plain = {"extra_forbidden": "unknown key", "missing": "is missing", "model_type": "should hold keys and values"}
        return cls(first["loc"], plain.get(first["type"], first["msg"].removeprefix("Value error, ")))


@contextmanager
def located(place: str) -> Iterator[None]:
    """Adds the file and line to a problem with a field."""
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{place}: {FieldError.first_of(error)}") from None
    except FieldError as error:
        raise InputError(f"{place}: {error}") from None


def digest(*parts: object) -> str:
    """Stored keys and stamps are made of this, so changing it changes the run folder's format."""
    return hashlib.sha256(to_json(parts, exclude_none=True)).hexdigest()[:32]
