"""A corrected sheet, read back as labelled pools."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from pydantic import Json, TypeAdapter, field_validator

from decert.certificate.labels import Issue, Match, Support
from decert.data.pool import Stamp
from decert.data.stamps import is_a_persons, stamp
from decert.errors import InputError
from decert.evaluation.labelled.sheet_export import COLUMNS, NO_MATCH, wording_of
from decert.records import FieldError, Foreign, located
from decert.spreadsheet import GUARDED

_SUPPORT: TypeAdapter[Support] = TypeAdapter(Support)
_MATCH = re.compile(r"(\d+)\s*([a-z]*)")
_UNCHECKED = ("", "no", "n", "false", "0")


class _Cells(Foreign):
    pair: int
    item: Literal["pair", "prompt", "reference", "response a", "response b", "issue", "judgment", "claim"]
    judgment: int | None = None
    number: int = 0
    text: str = ""
    criterion: str = ""
    label: str = ""
    importance: float = 2
    matches: str = ""
    checked: str = ""
    data: Json[dict[str, Any]] | None = None

    @field_validator("item", "matches", "checked", mode="before")
    @classmethod
    def _in_lower_case(cls, cell: str) -> str:
        return cell.lower()


class _Line(NamedTuple):
    place: str
    cells: _Cells


def sheet_rows(rows: Iterable[tuple[str, Mapping[str, str]]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Lines may stand in any order. Labels that are marked as checked lose their model's stamp."""
    pairs: dict[int, list[_Line]] = defaultdict(list)
    for place, row in rows:
        if missing := [column for column in COLUMNS if column not in row]:
            raise InputError(
                f"{place}: the column {missing[0]} is missing from the first row. Keep every column of the sheet."
            )
        with located(place):
            cells = _Cells.model_validate({name: cell.strip() for name, cell in row.items() if cell.strip()})
            if cells.checked not in _UNCHECKED and cells.item not in ("pair", "judgment"):
                raise FieldError(["checked"], "belongs on the line of a whole pair, or of a whole judgment")
        pairs[cells.pair].append(_Line(place, cells))
    for lines in pairs.values():
        yield lines[0].place, _pool(sorted(lines, key=lambda line: line.cells.number))


def _pool(lines: list[_Line]) -> dict[str, Any]:
    own = [line for line in lines if line.cells.item not in ("judgment", "claim")]
    pool, heads = _data(own), [line for line in own if line.cells.item == "pair"]
    if not heads or not heads[0].cells.data:  # it holds the stamp that tells a model's issues from a person's
        raise InputError(
            f"{lines[0].place}: the first line of pair {lines[0].cells.pair}, or its data cell, is missing"
        )
    noted = [line for line in own if line.cells.item == "issue" and line.cells.text]
    places = {line.cells.number: place for place, line in enumerate(noted, start=1)}
    if twin := next((line for place, line in enumerate(noted, start=1) if places[line.cells.number] != place), None):
        raise InputError(f"{twin.place}: number: another issue of this pair has it too. Give each its own.")
    issues = [_issue(line) for line in noted]
    judgments: dict[int | None, list[_Line]] = defaultdict(list)
    for line in lines:
        if line.cells.item in ("judgment", "claim"):
            judgments[line.cells.judgment].append(line)
    with located(heads[0].place):
        issues_by = None if _is_checked(own) else _carried(pool.get("issues_by"), wording_of(issues), issues)
    return {
        **pool,
        "winner": heads[0].cells.label or None,
        "issues": issues,
        "issues_by": issues_by,
        "judgments": [_judgment(each, places, _is_checked([*heads, *each])) for each in judgments.values()],
    }


def _issue(line: _Line) -> Issue:
    cells, text = line.cells, " ".join(line.cells.text.split())
    text = text[1:] if text.startswith("'") and text[1:].startswith(GUARDED) else text
    with located(line.place):
        if cells.label.lower() not in ("a", "b", "tie"):
            raise FieldError(["label"], "should say whom the issue favours: A, B or tie")
        fields = {"criterion": cells.criterion.removeprefix("'"), "importance": cells.importance, "favors": cells.label}
        return Issue.model_validate({"issue": text, **fields})


def _judgment(lines: list[_Line], places: Mapping[int, int], is_checked: bool) -> dict[str, Any]:
    """`places` gives each remaining issue's new number, by the one that the sheet has for it. A model's match with an
    issue that is gone is dropped."""
    judgment, claims = _data(lines), [line for line in lines if line.cells.item == "claim"]
    support = [_support(line) for line in claims] if any(line.cells.label for line in claims) else None
    written = [match for line in claims for match in _matches(line)]
    known = {*places, *judgment.pop("issues", ())}
    if stray := next((match for match in written if match.issue not in known), None):
        place = next(line.place for line in claims if line.cells.number == stray.claim)
        raise InputError(f"{place}: matches: the pair has no issue {stray.issue}")
    matches = [match.model_copy(update={"issue": places[match.issue]}) for match in written if match.issue in places]
    with located(lines[0].place):
        support_by = None if is_checked else _carried(judgment.get("support_by"), support, support)
        matches_by = None if is_checked else _carried(judgment.get("matches_by"), written, matches)
    return {
        **judgment,
        "support": support,
        "support_by": support_by,
        "matches": matches if any(line.cells.matches for line in claims) else None,
        "matches_by": matches_by,
    }


def _support(line: _Line) -> Support:
    try:
        return _SUPPORT.validate_python(line.cells.label)
    except ValueError:
        raise InputError(f"{line.place}: label: should be yes, partial or no, as the judgment's others have") from None


def _matches(line: _Line) -> Iterator[Match]:
    for part in re.split(r"\s*[,;]\s*", line.cells.matches):
        if part not in ("", NO_MATCH):
            with located(line.place):
                if not (found := _MATCH.fullmatch(part)):
                    raise FieldError(["matches"], f"should name issues, as in `1 full, 2 partial`, or be {NO_MATCH}")
                match = Match.model_validate(
                    {"issue": found[1], "claim": line.cells.number, "match": found[2] or "full"}
                )
            yield match


def _data(lines: Iterable[_Line]) -> dict[str, Any]:
    return {key: value for line in lines for key, value in (line.cells.data or {}).items()}


def _is_checked(lines: Iterable[_Line]) -> bool:
    return any(line.cells.checked not in _UNCHECKED for line in lines)


def _carried(written: object, as_exported: list[Any] | None, labels: list[Any] | None) -> Stamp | None:
    """A stamp that fits the `labels` exactly if the exported one fits what the sheet now says."""
    made_by = Stamp.model_validate(written) if written else None
    if made_by is None or is_a_persons(as_exported, made_by):
        return made_by
    return stamp(made_by.model, made_by.content, labels or [])
