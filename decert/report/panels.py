"""The tables at the top of a page."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from decert.building.skew import UNNAMED
from decert.certificate.scores import SCORES
from decert.figure import Figure
from decert.folders.rows import ScoreRow
from decert.folders.standings import Standing
from decert.folders.summary import Failure, Skew, Usage
from decert.terminal import dollars

_BINS, _MOST_GROUPS, _FAILURES_SHOWN = 10, 12, 3


@dataclass
class Meter:
    """A bar from 0 to 1, with any interval."""

    share: float
    text: str
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, figure: Figure, text: str | None = None) -> "Meter":
        return cls(figure.value, text or f"{figure.value:.1%}", figure.low, figure.high)


@dataclass
class Histogram:
    bins: list[int] = field(default_factory=lambda: [0] * _BINS)
    total: float = 0

    def add(self, score: float) -> None:
        self.bins[min(int(score * _BINS), _BINS - 1)] += 1
        self.total += score


Cell = str | Meter | Histogram


@dataclass
class Panel:
    title: str
    rows: Sequence[Sequence[Cell]]
    header: Sequence[str] = ()
    note: str | None = None
    is_wide: bool = False


class Distributions:
    def __init__(self) -> None:
        self._by: dict[str, dict[str, dict[str, Histogram]]] = {
            name: defaultdict(lambda: defaultdict(Histogram)) for name in ("judge model", "domain")
        }

    def add(self, rows: Iterable[ScoreRow], domain: str) -> None:
        for row in rows:
            self.add_scores(row.model or UNNAMED, domain, vars(row))

    def add_scores(self, model: str, domain: str, scores: Mapping[str, Any]) -> None:
        for name in SCORES:
            if (score := scores.get(name)) is not None:
                self._by["judge model"][model][name].add(score)
                self._by["domain"][domain][name].add(score)

    def panels(self, note: str | None = None) -> list[Panel]:
        panels = []
        for title, groups in self._by.items():
            largest = sorted(groups, key=lambda name: -sum(groups[name]["soundness"].bins))
            rows: list[list[Cell]] = [
                [name, *(groups[name][score] for score in SCORES)] for name in sorted(largest[:_MOST_GROUPS])
            ]
            cut = f"The {_MOST_GROUPS} largest of {len(largest):,}." if len(largest) > _MOST_GROUPS else None
            said = " ".join(filter(None, ("Each runs from 0 to 1, beside its mean.", cut, note)))
            panels.append(Panel(f"Scores by {title}", rows, ["", *map(words, SCORES)], said, is_wide=True))
        return panels


def words(name: str) -> str:
    return name.replace("_", " ")


def counts_panel(title: str, counts: Mapping[str, int], total: int | None = None) -> Panel:
    total, ranked = total or sum(counts.values()) or 1, sorted(counts.items(), key=lambda each: -each[1])
    return Panel(title, [[words(name), Meter(count / total, f"{count:,}")] for name, count in ranked if count])


def cost_panel(usage: Mapping[str, Usage], title: str = "Cost to date") -> Panel:
    rows = [
        [words(role), f"{used.calls:,}", f"{used.input_tokens + used.output_tokens:,}", dollars(used.usd)]
        for role, used in usage.items()
    ]
    return Panel(title, rows or [["No model was called."]], ["", "calls", "tokens", "cost"] if rows else ())


def skew_panel(title: str, skew: Skew) -> Panel:
    shares = {
        "for the response shown first": skew.for_first,
        "for the longer response": skew.for_longer_response,
        "chosen text is the longer": skew.chosen_is_longer,
    }
    rows: list[list[Cell]] = [
        [name, Meter(share, f"{share:.0%}")] for name, share in shares.items() if share is not None
    ]
    models = list(dict.fromkeys([*skew.chosen_by, *skew.rejected_by]))
    for model in models[:_MOST_GROUPS] if len(models) > 1 else ():
        chosen, rejected = skew.chosen_by.get(model, 0), skew.rejected_by.get(model, 0)
        rows.append(
            [
                f"chosen, when by {model}",
                Meter(chosen / (chosen + rejected), f"{chosen:,} of {chosen + rejected:,}"),
            ]
        )
    return Panel(title, rows, note="Far from a half, a preference may stand for that, and not for quality.")


def warnings(auditors: Mapping[str, Standing | None], failures: Sequence[Failure], stopped: str | None) -> list[str]:
    unchecked = [role for role, standing in auditors.items() if standing is None]
    found = (
        [f"Never checked, so their labels may be noise: the {', '.join(unchecked)}. Run decert check."]
        if unchecked
        else []
    )
    found += [
        f"The {role} is rated {each.verdict}: {each.reason}."
        for role, each in auditors.items()
        if each and each.verdict != "pass"
    ]
    if failures:
        found.append(
            f"Calls failed {len(failures):,} times. "
            + " ".join(f"{each.id}: {each.reason}" for each in failures[:_FAILURES_SHOWN])
        )
    return [*found, *([f"Stopped early: {stopped}"] if stopped else [])]
