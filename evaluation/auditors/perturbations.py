"""How each score responds to the edits of Appendix C.3, when the auditors label them."""

from contextlib import suppress

from decert.certificate import scores
from decert.certificate.form import Certificate
from decert.config.settings import Config
from decert.errors import InvalidJudgment
from decert.evaluation.auditors.edits import HARMLESS, edits_of, original_of
from decert.evaluation.auditors.selection_agreement import assessed
from decert.evaluation.labelled.item import Item
from decert.programs.auditors import Auditors
from decert.programs.gateway.loop import all_of

SCORES = ("soundness", "coverage", "decision support", "geometric mean", "arithmetic mean")

_TAU = 0.05


async def successes(item: Item, stranger: Item, auditors: Auditors, config: Config) -> dict[tuple[str, str], bool]:
    """By edit and score. A harmful edit should lower the score by more than tau, and a harmless one should not."""

    async def scored(certificate: Certificate) -> tuple[float, ...] | None:
        support = await auditors.verify(item.evidence, {0: certificate.claims})
        matches = await auditors.match(item.issues, {0: certificate.claims})
        with suppress(InvalidJudgment):
            found = assessed(item, certificate, (support[0], matches[0]), config)
            parts = found.soundness.high, found.coverage.high, found.decision_support.high
            return *parts, scores.quality(*parts, "geometric"), scores.quality(*parts, "arithmetic")
        return None

    if not (original := original_of(item)) or not (before := await scored(original)):
        return {}
    edited = edits_of(original, item, stranger)
    return {
        (edit, score): (round(new - old, scores.PLACES) < -_TAU) != (edit in HARMLESS)
        for edit, after in zip(edited, await all_of(map(scored, edited.values())), strict=True)
        if after
        for score, old, new in zip(SCORES, before, after, strict=True)
    }
