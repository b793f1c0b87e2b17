"""The shapes that a source row may have, each turned into the native one."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from decert.data.benchmark_shapes import JudgeBenchRow, LlmBarRow, RmBenchRow
from decert.data.chat_shapes import ArenaRow, PreferenceRow
from decert.data.pool import Pool, Prompt
from decert.records import FieldError, Foreign

_NATIVE_KEYS = tuple(Pool.model_fields)
_ALSO_OURS = ("checklist", "labelled_by", "audited_by")
_IN_ANY_SHAPE = ("id", "domain", "group", "reference", "winner", "issues", "judgments")


class HelpSteer3Row(Foreign):
    """The annotators' reasons name the winner, so they are left behind."""

    context: Prompt
    response1: str
    response2: str
    overall_preference: Annotated[float, BeforeValidator(str)] = Field(ge=-3, le=3)

    def to_pool(self) -> Pool:
        preference = self.overall_preference
        return Pool(
            prompt=self.context,
            response_a=self.response1,
            response_b=self.response2,
            winner="A" if preference < 0 else "B" if preference > 0 else "tie",
        )


def to_pools(row: Mapping[str, Any], place: str) -> list[Pool]:
    """One row of RM-Bench is nine pairs."""
    if "pair_id" in row and "question" in row and "prompt" not in row:
        return [_with_own_fields(JudgeBenchRow.model_validate(row).pool(), {**row, "judgments": None})]
    if "response_a" not in row:
        if "output_1" in row and "input" in row and "prompt" not in row:
            return [_with_own_fields(LlmBarRow.model_validate(row).pool(place), row)]
        if isinstance(row.get("chosen"), list) and all(isinstance(style, str) for style in row["chosen"]):
            return RmBenchRow.model_validate(row).pools(place)
    return [to_pool(row)]


def to_pool(row: Mapping[str, Any]) -> Pool:
    try:
        if "winner_model_a" in row and "winner" not in row:
            return _with_own_fields(ArenaRow.pool_of(row), row)
        if "response_a" not in row:
            if "overall_preference" in row or {"response1", "context"} <= row.keys():
                return _with_own_fields(HelpSteer3Row.model_validate(row).to_pool(), row)
            if "chosen" in row:
                return _with_own_fields(PreferenceRow.pool_of(row), {**row, "winner": None})
            if "conversation_a" in row:
                return _with_own_fields(ArenaRow.pool_of(row), row)
        _check_keys(row)
        # A judge's log may have a `swapped` of its own, which says something else.
        is_ours = isinstance(row.get("prompt"), list) and row.keys() <= {*_NATIVE_KEYS, *_ALSO_OURS}
        keys = (key for key in _NATIVE_KEYS if is_ours or key not in ("swapped", "unordered"))
        return Pool.model_validate({key: row[key] for key in keys if row.get(key) is not None})
    except ValidationError as error:
        raise FieldError.first_of(error) from None


def _with_own_fields(pool: Pool, row: Mapping[str, Any]) -> Pool:
    """Native or mapped fields hold in a row of any shape."""
    own = {key: row[key] for key in _IN_ANY_SHAPE if row.get(key) is not None}
    return Pool.model_validate(vars(pool) | own) if own else pool


def _check_keys(row: Mapping[str, Any]) -> None:
    """Other columns are passed over, but a misspelt `judgments` would have a model paid to write them again."""
    for key, meant in _misspellings(tuple(row)).items():
        if meant not in ("issues", "judgments") or isinstance(row[key], list):
            raise FieldError([key], f"unknown key. Did you mean {meant}?")
    if "response_a" not in row and "response_b" not in row:
        raise FieldError(
            ["response_a"],
            "is missing. A row has prompt, response_a, response_b and winner, or a known shape. Name your own columns "
            f"as in --column response_a=NAME. This row has: {', '.join(row)[:200]}",
        )


@lru_cache(maxsize=64)
def _misspellings(keys: tuple[str, ...]) -> dict[str, str]:
    absent = [key for key in _NATIVE_KEYS if key not in keys]
    others = (key for key in keys if key not in _NATIVE_KEYS)
    alike = ((key, meant) for key in others for meant in get_close_matches(key.lower(), absent, n=1, cutoff=0.83))
    # A longer word that holds one of ours, such as `preference`, is a column in its own right.
    return {key: meant for key, meant in alike if meant == key.lower() or meant not in key.lower()}
