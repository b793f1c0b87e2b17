"""The audit as a DSPy metric, for a judge program of the user's own."""

from collections.abc import Mapping
from contextlib import suppress
from math import prod
from statistics import fmean
from typing import Any

import dspy

from decert.certificate import scores
from decert.certificate.form import Winner
from decert.config.settings import Config
from decert.data.mapping import winner_in
from decert.errors import DecertError, InputError
from decert.optimize.guard import Aborted
from decert.programs.auditing.auditor import Auditor
from decert.records import FieldError
from decert.report.finding import Finding

_OF_THE_EXAMPLE = ("prompt", "response_a", "response_b", "winner", "domain", "reference")
_OF_THE_PREDICTION = ("rationale", "verdict")


class AuditMetric:
    """Scores a prediction's `rationale` (or `reasoning`) and `verdict` against an example's `prompt`, `response_a`,
    `response_b` and any `winner`. `fields` has your names for those. `options` are those of `Auditor`."""

    def __init__(
        self, config: Config | None = None, *, fields: Mapping[str, str] | None = None, **options: Any
    ) -> None:
        self._fields = dict(fields or {})
        if unknown := self._fields.keys() - {*_OF_THE_EXAMPLE, *_OF_THE_PREDICTION}:
            raise InputError(f"fields: {min(unknown)!r} is none of {', '.join(_OF_THE_EXAMPLE + _OF_THE_PREDICTION)}")
        self.auditor = Auditor(config, **options)

    def __call__(
        self, example: Any, prediction: Any, trace: Any = None, pred_name: str | None = None, pred_trace: Any = None
    ) -> Any:
        """A number; for bootstrapping, whether it is fit to show; for GEPA, the number with feedback."""
        given = {name: example.get(self._fields.get(name, name)) for name in _OF_THE_EXAMPLE}
        given |= {name: prediction.get(self._fields.get(name, name)) for name in _OF_THE_PREDICTION}
        given["rationale"] = given["rationale"] or prediction.get("reasoning") or ""
        given["verdict"] = self._readable(given["verdict"])
        try:
            found = self.auditor(**given)
        except DecertError as error:  # DSPy would score it 0, and go on
            raise Aborted(str(error)) from error
        if pred_name is not None:
            return dspy.Prediction(score=self._score(found), feedback=str(found))
        return self._score(found) if trace is None else not found.flags and found.winner in (None, found.verdict)

    def _readable(self, verdict: object) -> Winner | None:
        """One that cannot be read is the program's fault, so its text must show the verdict."""
        with suppress(FieldError):
            return winner_in([verdict], "verdict", self.auditor.config.data)
        return None

    def _score(self, found: Finding) -> float:
        """The total of Eq. 14, or with no winner the quality. That is the mean of the scores that apply: a pair with no
        issue has no coverage, and a tie no decision support."""
        scoring = self.auditor.config.scoring
        if found.status == "invalid":
            return 0
        parts = [found.soundness or 0, *([] if found.coverage is None else [found.coverage])]
        parts += [] if found.verdict == "tie" else [found.decision_support or 0]
        quality = fmean(parts) if scoring.aggregation == "arithmetic" else float(prod(parts) ** (1 / len(parts)))
        if found.winner is None:
            return quality
        return scores.total(found.verdict == found.winner, quality, scoring.quality_weight)
