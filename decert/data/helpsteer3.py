"""The reasons that HelpSteer3's annotators give, as reference issues."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import Field

from decert.certificate.form import Side, Winner
from decert.certificate.labels import ReferenceIssue
from decert.records import Foreign

NUMBERED_RESPONSE = re.compile(r"@?\b(?:response|answer) ?(1|2|one|two)\b", re.I)
_VERDICT = re.compile(
    r"Response [AB] is (?:\w+ )?(?:better|worse) than Response [AB](?: overall)?"
    r"(?:[.!]|$|,? (?:because|as|since)\b)\s*"
)
SIDES: dict[str, Side] = {"1": "A", "one": "A", "2": "B", "two": "B"}


class _Preference(Foreign):
    score: float
    reasoning: str | None = None


class _HelpSteer3Labels(Foreign):
    checklist: list[str] | None = Field(default=None, alias="human-checklist")
    individual_preference: list[_Preference] = Field(default_factory=list)


def helpsteer3_reasons(row: Mapping[str, Any]) -> tuple[list[ReferenceIssue], str]:
    """With who gave them."""
    labels = _HelpSteer3Labels.model_validate(row)
    reasons: list[tuple[str, Winner | None]]
    if labels.checklist is None:
        reasons = [
            (each.reasoning or "", "A" if each.score < 0 else "B")
            for each in labels.individual_preference
            if each.score
        ]
        labelled_by = "HelpSteer3's human annotators"
    else:
        reasons = [(point, None) for point in labels.checklist]
        labelled_by = "HelpSteer3's human annotators, with their reasons split into items by a model"
    issues = [ReferenceIssue(issue=text, favors=side) for reason, side in reasons if (text := without_verdict(reason))]
    return issues, labelled_by


def without_verdict(reason: str) -> str:
    """A sentence that only names the winner is no issue, and would match any issue that leans its way."""
    lettered = NUMBERED_RESPONSE.sub(lambda named: f"Response {SIDES[named[1].lower()]}", " ".join(reason.split()))
    # What follows "because" may begin with "it", so the subject stays.
    return _VERDICT.sub(lambda said: "" if said[0].rstrip()[-1] in ".!AB" else f"{said[0][:10]}: ", lettered).strip()
