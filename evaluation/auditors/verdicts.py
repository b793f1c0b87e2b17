"""From a trial's counts to its figures and its verdict."""

from collections.abc import Mapping, Sequence
from typing import Any

from decert.config.roles import RoleName
from decert.evaluation import issue_match
from decert.evaluation.auditors import agreement
from decert.evaluation.auditors.trial import Trial
from decert.evaluation.intervals import Statistic, figure_of, gain_of
from decert.evaluation.labelled.item import Item
from decert.figure import Figure
from decert.folders.standings import Verdict

# Setups are compared by the first of each.
_ANALYZER = {"F1": issue_match.f1, "precision": issue_match.precision, "recall": issue_match.recall}
_LABELLER = {
    "balanced accuracy": agreement.balanced_accuracy,
    "false no": agreement.false_no,
    "false yes": agreement.false_yes,
    "flawless scored 0": agreement.zeroed,
    "flawless with a no": agreement.doubted,
}
_WEAK_ACCURACY, _WEAK_FAULTED = 0.75, 0.5


def figures_of(trial: Trial, items: Sequence[Item], configured: Trial) -> dict[str, Figure]:
    statistics: Mapping[str, Statistic] = _ANALYZER if trial.role == "analyzer" else _LABELLER
    counted = [(items[index].key, trial.counts[index]) for index in sorted(trial.counts)]
    figures = {name: figure_of(statistic, counted) for name, statistic in statistics.items()}
    if trial.role == "analyzer":
        figures["F1 above chance"] = figure_of(_above_chance, counted, paired=True)
    elif all(counts["doubted"] == counts["zeroed"] for _, counts in counted):  # as for any but continuous support
        del figures["flawless with a no"]
    if trial is not configured:
        both = sorted(trial.counts.keys() & configured.counts.keys())
        pairs = [(items[index].key, configured.counts[index], trial.counts[index]) for index in both]
        figures["gain"] = gain_of(next(iter(statistics.values())), pairs)
    return {name: figure for name, figure in figures.items() if figure}


def verdict_on(trial: Trial, figures: Mapping[str, Figure]) -> tuple[Verdict, str]:
    name, chance = _decisive(trial.role)
    if not trial.counts:
        return "fail", "it answered for no row"
    if name not in figures:
        return "fail", "it cannot be told from chance, since the labels are all yes or all no"
    decisive, said = figures[name], f"{name} {figures[name]}"
    if not decisive.exceeds(chance):
        return "fail", f"it cannot be told from chance (n = {decisive.prompts:,} prompts): {said}"
    faulted = figures.get("flawless with a no") or figures.get("flawless scored 0")
    if faulted and faulted.value > _WEAK_FAULTED:
        return "weak", f"it beats chance, but finds fault with {faulted.value:.0%} of flawless certificates: {said}"
    if trial.role != "analyzer" and decisive.value < _WEAK_ACCURACY:
        return "weak", f"it beats chance, but is often wrong: {said}"
    return "pass", f"it beats chance: {said}"


def is_decidable(role: RoleName, figures: Mapping[str, Figure]) -> bool:
    figure = figures.get(_decisive(role)[0])
    return figure is not None and figure.low is not None


def _decisive(role: RoleName) -> tuple[str, float]:
    """The figure that decides, and its value by chance."""
    return ("F1 above chance", 0) if role == "analyzer" else ("balanced accuracy", 0.5)


def _above_chance(sums: Mapping[str, Any]) -> Any:
    return issue_match.f1(sums) - issue_match.chance_f1(sums)
