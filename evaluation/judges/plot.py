"""The judges side by side, in all and by domain."""

from pathlib import Path

from matplotlib.figure import Figure as Canvas

from decert.evaluation.bars import draw_bars
from decert.evaluation.judges.report import HEADLINE, EvalReport

_MOST_DOMAINS = 8


def plot(report: EvalReport, path: Path) -> None:
    first, canvas = report.judges[0], Canvas(figsize=(11, 4.2), layout="constrained")
    measures = [name for name in HEADLINE if name in first.figures]
    domains = sorted(first.by_domain, key=lambda name: -first.by_domain[name]["accuracy"].prompts)[:_MOST_DOMAINS]
    overall, by_domain = canvas.subplots(1, 2, sharey=True)
    names = [report.label(name).replace(" ", "\n", 1) for name in measures]
    draw_bars(overall, names, {each.name: list(map(each.figures.get, measures)) for each in report.judges})
    overall.set(title=f"{report.pairs:,} pairs", ylabel="Rate, with its 95% interval")
    canvas.legend(loc="outside lower center", ncols=min(len(report.judges), 3), frameon=False)
    consistent = {
        each.name: [each.by_domain[domain]["position_consistent_accuracy"] for domain in domains]
        for each in report.judges
    }
    draw_bars(by_domain, domains, consistent)
    by_domain.set_title("Position-consistent accuracy by domain")
    canvas.savefig(path, dpi=120)
