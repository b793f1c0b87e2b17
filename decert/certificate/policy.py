"""Evaluation policies: the criteria that a pair is judged by, and their weights."""

import math
import re
import unicodedata
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_serializer, model_validator

from decert.records import Record

_SEPARATORS = re.compile(r"[\s_-]+")


def name_key(name: str) -> str:
    """Names are equal whatever their letter case, spaces, hyphens, underscores and encoding of accents."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFC", name)).casefold()


class Criterion(Record):
    weight: float = Field(gt=0, le=1e9)
    description: str = Field(min_length=1)


CriterionName = Annotated[str, StringConstraints(pattern=r"""^\w[^"'<>\n]*$""", max_length=80, strip_whitespace=True)]


class Policy(Record):
    """Written flat: each key is a criterion, but for an optional `reference`."""

    criteria: dict[CriterionName, Criterion] = Field(min_length=1)
    reference: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, flat: Any) -> Any:
        if not isinstance(flat, dict):
            return flat
        criteria = dict(flat)
        return {"reference": criteria.pop("reference", None), "criteria": criteria}

    @model_serializer
    def _to_flat(self) -> dict[str, Criterion | str]:
        return {**self.criteria, **({"reference": self.reference} if self.reference else {})}

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if len(self._names) < len(self.criteria):
            raise ValueError("two criteria differ only in letter case, spaces or hyphens")
        return self

    @cached_property
    def weights(self) -> dict[str, float]:
        """Eq. 2."""
        total = math.fsum(criterion.weight for criterion in self.criteria.values())
        return {name: criterion.weight / total for name, criterion in self.criteria.items()}

    @cached_property
    def descriptions(self) -> dict[str, str]:
        return {name: criterion.description for name, criterion in self.criteria.items()}

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name_key(name): name for name in self.criteria}

    def criterion_named(self, name: str) -> str | None:
        return name if name in self.criteria else self._names.get(name_key(name))


_DESCRIPTIONS = {
    "correctness": "Facts, reasoning and code are right.",
    "instruction_following": "Does what was asked, within every stated constraint.",
    "language_consistency": "Stays in the language that the user wrote in or asked for.",
    "completeness": "Leaves out nothing that the user needs.",
    "clarity": "Well organised, easy to follow, no padding.",
}


def _policy(**weights: float) -> Policy:
    return Policy.model_validate(
        {name: {"weight": weight, "description": _DESCRIPTIONS[name]} for name, weight in weights.items()}
    )


_TECHNICAL = _policy(correctness=0.40, instruction_following=0.25, completeness=0.20, clarity=0.15)

# For claims that were made under no policy.
OVERALL = "overall"
OVERALL_POLICY = Policy.model_validate(
    {OVERALL: {"weight": 1, "description": "How well a response serves the request."}}
)

# Table 4.
BUILT_IN_POLICIES = {
    "general": _policy(correctness=0.30, instruction_following=0.30, completeness=0.25, clarity=0.15),
    "stem": _TECHNICAL,
    "code": _TECHNICAL,
    "multilingual": _policy(
        correctness=0.30, instruction_following=0.25, language_consistency=0.20, completeness=0.15, clarity=0.10
    ),
}
