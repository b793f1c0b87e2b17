"""Verdicts that were made elsewhere: our own form, LLMBar's result.json, or JudgeBench's outputs."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from decert.certificate.form import Side
from decert.data.mapping import known_names
from decert.data.pool import Name
from decert.data.reader import Row, read_rows
from decert.data.reading import Reading
from decert.data.recorded import is_recorded, judgments_in
from decert.data.source import Data, rereadable, source_name, source_rows
from decert.errors import InputError
from decert.evaluation.judges.cases import Docket
from decert.evaluation.judges.outcome import Outcome, Showing
from decert.records import FieldError, Foreign, located


def _side_or_none(verdict: Any) -> Any:
    if not isinstance(verdict, str):
        return verdict
    return None if (word := verdict.strip().upper()) in ("", "TIE", "NULL", "NONE") else word


Verdict = Annotated[Literal["A", "B"] | None, BeforeValidator(_side_or_none)]


class _Prediction(Foreign):
    """In a file from `decert judge`, `verdict` is that of both orders together."""

    id: Name
    verdict: Verdict = Field(validation_alias=AliasChoices("original_verdict", "verdict"))
    swapped_verdict: Verdict


def predicted(name: str, data: Data, docket: Docket) -> Showing:
    found: dict[str, Outcome] = {}
    for place, pair, verdict, swapped_verdict in _predictions(data):
        if pair in found:
            raise InputError(f"{place}: id: {pair!r} has two predictions")
        found[pair] = Outcome(verdict, swapped_verdict)
    if docket.ids.isdisjoint(found):
        raise InputError(
            f"{source_name(data)}: none of its ids is in {docket.name}, where one is {docket.cases[0].id!r}. "
            "`decert inspect` shows them."
        )
    missing = Outcome(None, None, failure="it has no prediction")
    outcomes = [found.get(case.id, missing) for case in docket.cases]
    return Showing(name, outcomes, source_name(data), unknown_ids=len(found.keys() - docket.ids))


def _predictions(data: Data) -> Iterator[tuple[str, str, Side | None, Side | None]]:
    data, place = list(data) if isinstance(data, Iterator) else data, None
    for place, source in source_rows(data, known=known_names(Reading())):
        if isinstance(source, dict) and is_recorded(source):
            yield from map(_recorded, read_rows(rereadable(data)))
            return
        with located(place):
            if isinstance(source, dict) and not {"verdict", "original_verdict"} & source.keys():
                raise FieldError(["verdict"], "is missing. A prediction has id, verdict and swapped_verdict.")
            read = _Prediction.model_validate(source)
        yield place, read.id, read.verdict, read.swapped_verdict
    if place is None:
        raise InputError(f"{source_name(data)}: there are no rows")


def _recorded(row: Row) -> tuple[str, str, Side | None, Side | None]:
    with located(row.place):
        verdicts = {each.swapped: each.verdict for each in judgments_in(row) if each.verdict != "tie"}
    return row.place, str(row.pool.id), verdicts.get(False), verdicts.get(True)
