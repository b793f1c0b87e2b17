"""Gives a source row our names for its columns, and our words for its labels."""

import ast
import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_args

from decert.certificate.form import Winner
from decert.certificate.policy import name_key
from decert.data.reading import Column, Reading, label_key
from decert.data.tables import Cells
from decert.records import FieldError

_OF_SHAPES = (
    "context", "response1", "response2", "overall_preference", "pair_id", "question", "source", "label", "input",
    "output_1", "output_2", "conversation_a", "conversation_b", "winner_model_a", "winner_model_b", "winner_tie",
    "example_id", "generation", "original_verdict",
)  # fmt: skip
_CANONICAL = {name_key(name): name for name in (*get_args(Column), *_OF_SHAPES)}
_LABELLED = ("winner", "verdict", "swapped_verdict")
_MAY_BE_BLANK = ("id", "domain", "group", "reference", "issues", "judgments", "model", *_LABELLED)
_MAY_BE_LISTS = ("prompt", "chosen", "rejected", "context", "conversation_a", "conversation_b", "issues", "judgments")
_WORDS: dict[str, Winner] = {
    **{f"{kind}{side.lower()}": side for kind in ("", "model", "response", "assistant") for side in ("A", "B")},
    **{f"{noun}{mark}": "A" for noun in ("response", "assistant", "output") for mark in ("1", "(a)")},
    **{f"{noun}{mark}": "B" for noun in ("response", "assistant", "output") for mark in ("2", "(b)")},
    **{"a>b": "A", "a>>b": "A", "b>a": "B", "b>>a": "B"},
    **dict.fromkeys(("tie", "a=b", "draw", "equal", "tie(bothbad)", "bothbad"), "tie"),
}


def known_names(reading: Reading) -> set[str]:
    return {*_CANONICAL, *(name_key(column) for columns in reading.columns.values() for column in columns)}


def mapped(source: object, reading: Reading) -> dict[str, Any]:
    if not isinstance(source, Mapping):
        raise FieldError((), "a row should be one JSON object, on a line of its own")
    row = dict(zip(_canonical(tuple(source)), source.values(), strict=True))
    field: str
    for field, columns in reading.columns.items():
        values = [_value_in(source, column, field) for column in columns]
        row[field] = values if field in _LABELLED else _joined(values, field)
    if reading.labels and "winner" not in row and "label" in row:
        row["winner"] = row["label"]
    for field in (field for field in _LABELLED if field in row):
        try:
            row[field] = winner_in(row[field] if field in reading.columns else [row[field]], field, reading)
        except FieldError as error:
            if field == "winner":
                raise
            row[field] = error  # only an audit reads a verdict, and raises it
    row |= {field: None for field in _MAY_BE_BLANK if isinstance(row.get(field), str) and not row[field].strip()}
    if isinstance(source, Cells):
        row |= {field: _list_in(row[field], field) for field in _MAY_BE_LISTS if row.get(field)}
    return row


@lru_cache(maxsize=64)
def _canonical(keys: tuple[str, ...]) -> list[str]:
    return [key if (name := _CANONICAL.get(name_key(key), key)) in keys else name for key in keys]


def _value_in(source: Mapping[str, Any], column: str, field: str) -> Any:
    """A dot goes into an object or a list, as in `answers.0.text`."""
    if column in source:
        return source[column]
    names = {name_key(name): name for name in source}
    if name_key(column) in names:
        return source[names[name_key(column)]]
    with suppress(LookupError, TypeError, ValueError):
        value: Any = source
        for step in column.split("."):
            value = value[int(step)] if isinstance(value, list) else value[step]
        return value
    raise FieldError([field], f"its column {column!r} is missing. This row has: {', '.join(source)[:200]}")


def _joined(values: list[Any], field: str) -> Any:
    if len(values) < 2:
        return values[0] if values else None
    if not all(isinstance(value, str | int | None) for value in values):
        raise FieldError([field], "only columns of text can be joined")
    return ("-" if field in ("id", "group") else "\n\n").join(str(value) for value in values if value not in (None, ""))


def winner_in(votes: list[Any], field: str, reading: Reading) -> Winner | None:
    """Several columns vote, and no majority is a tie."""
    counted = Counter(_word(vote, field, reading) for vote in votes if vote is not None and str(vote).strip())
    return next((word for word, count in counted.items() if 2 * count > counted.total()), "tie") if counted else None


def _word(label: Any, field: str, reading: Reading) -> Winner:
    if word := reading.labels.get(key := label_key(label)):
        return word
    if key.lstrip("+-").replace(".", "").isdigit() or key in ("true", "false"):
        raise FieldError(
            [field],
            f"{label!r} could mean either response. Say what each value means, as in --label 1=A --label 2=B "
            "--label 0=tie (data.labels in a config).",
        )
    sides: tuple[Winner, Winner] = ("A", "B")
    own = [reading.columns.get("response_a", []), reading.columns.get("response_b", [])]
    named = {name_key(name): side for side, names in zip(sides, own, strict=True) for name in names}
    named |= zip(map(name_key, reading.names or ()), sides[:: -1 if field == "swapped_verdict" else 1], strict=False)
    if word := named.get(bare := name_key(key.strip("[]"))) or _WORDS.get(bare):
        return word
    raise FieldError(
        [field], f"should be A, B or tie, and is {str(label)[:40]!r}. --label VALUE=A says what one means."
    )


def _list_in(cell: str, field: str) -> Any:
    """As JSON, or as pandas or NumPy write a list. In a cell of text, only a list of chat messages is one."""
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        if cell.lstrip().startswith("["):
            found = ast.literal_eval(cell.replace("}\n {", "}, {")) if cell.startswith("[{'") else json.loads(cell)
            are_messages = bool(found) and all(isinstance(turn, dict) and "role" in turn for turn in found)
            if are_messages or field in ("issues", "judgments"):
                return found
    if cell.startswith(("[{'role'", "[{'content'", '[{"role"', '[{"content"')):
        raise FieldError([field], "starts as a list of chat messages, and cannot be read as one")
    return cell
