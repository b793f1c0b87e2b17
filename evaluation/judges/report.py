"""The result of an evaluation."""

from collections.abc import Mapping

from decert.figure import Figure, Gain
from decert.folders.summary import Failure, Usage
from decert.records import Record

HEADLINE = ("accuracy", "swap_agreement", "position_consistent_accuracy", "official")


class JudgeReport(Record):
    """`verdicts` is the file that has them. `no_verdict` counts replies, in either order, from which none could be
    read, and `cut_off` those of them that reached `max_tokens`. `failures` has the pairs for which none came, and
    `unmeasured` those whose reasons could not be measured. `overlap` counts the pairs whose prompt it was trained on,
    and is None if that is not known. `weights` is the digest of a trained judge's."""

    name: str
    weights: str | None
    verdicts: str
    figures: dict[str, Figure]
    by_domain: dict[str, dict[str, Figure]]
    no_verdict: int
    cut_off: int = 0
    failures: list[Failure]
    unmeasured: list[Failure]
    overlap: int | None
    unknown_ids: int


class Comparison(Record):
    """How far `judge` scores above `baseline`. `beyond_noise` names the measures in which that is more than chance."""

    baseline: str
    judge: str
    gains: dict[str, Gain]
    beyond_noise: list[str]


class EvalReport(Record):
    """The four fractions are a lone judge's, and None if there are several. It is `complete` if no call failed."""

    format_version: int = 1
    complete: bool
    data: str
    pairs: int
    prompts: int
    left_out: Mapping[str, int]
    official_metric: str | None
    accuracy: float | None = None
    swap_agreement: float | None = None
    position_consistent_accuracy: float | None = None
    official: float | None = None
    judges: list[JudgeReport]
    comparisons: list[Comparison]
    usage: dict[str, Usage]

    def label(self, measure: str) -> str:
        """A benchmark's own metric goes by its own name."""
        words = (
            measure.replace("position_consistent", "position-consistent").replace("flaw_", "flaw: ").replace("_", " ")
        )
        return words.replace("official ", "official, ").replace("official", self.official_metric or "official")
