"""A build, an audit, a training, a judging and an estimate in words."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING

from decert.terminal import dollars
from decert.workflows.wording.parts import by_role, columns, counted, listed, some_of, table

if TYPE_CHECKING:
    from decert.building.estimate import Estimate
    from decert.folders.audit import AuditSummary
    from decert.folders.judge import JudgeSummary, StageSummary
    from decert.folders.standings import Standing
    from decert.folders.summary import Failure, RunSummary
    from decert.workflows.judge import JudgingSummary

_LABEL_KINDS = {"issues": "pools", "support": "judgments", "matches": "judgments"}


def describe_run(summary: "RunSummary", folder: Path) -> str:
    counts = summary.counts
    rows = [("Rows", f"{counts.source_rows:,}: {listed(counts.rows)}"), ("Policies", listed(counts.domains))]
    rows.append(("Judgments", listed(counts.judgments)))
    for kind, makers in counts.labels.items():
        made = (
            f"{'supplied' if maker == 'supplied' else f'computed by {maker}'} for {count:,}"
            for maker, count in makers.items()
        )
        rows.append((kind.capitalize(), f"{', '.join(made)} {_LABEL_KINDS[kind]}"))
    rows += [("Program", f"{identity} for the {role}") for role, identity in summary.programs.items()]
    rows += _standings(summary.auditors)
    rows += by_role(summary.usage)
    left_out = counts.zero_quality_targets_left_out
    note = f" ({left_out:,} of quality 0 left out)" if left_out else ""
    rows += [
        ("SFT targets", f"{counts.sft_targets:,} in {folder / 'sft.jsonl'}{note}"),
        ("DPO pairs", f"{counts.dpo_pairs:,} in {folder / 'dpo.jsonl'}"),
        ("Report", str(folder / "report.html")),
    ]
    return "\n".join([table(rows), *_shortfalls(counts.failures, "pool", summary.stopped)])


def describe_audit(summary: "AuditSummary", folder: Path) -> str:
    rows = [("Rows", listed(summary.rows)), ("Judgments", f"{listed(summary.judgments)} ({listed(summary.forms)})")]
    rows += [*_standings(summary.auditors), *by_role(summary.usage)]
    rows += [("Review", str(folder / "review.csv")), ("Report", str(folder / "report.html"))]
    rates = summary.error_rates
    counts = {**summary.flags, "flagged": summary.flagged, "unflagged": summary.unflagged}
    counts |= {"not_audited": summary.not_audited} if summary.not_audited else {}
    flags = [
        [name.replace("_", " "), f"{count:,}", str(rates[name].error_rate) if name in rates else ""]
        for name, count in counts.items()
    ]
    heading = ["Flag", "judgments", "wrong verdicts (95% interval)" if rates else ""]
    return "\n".join(
        [columns([heading, *flags]), "", table(rows), *_shortfalls(summary.failures, "judgment", summary.stopped)]
    )


def _shortfalls(failures: Sequence["Failure"], thing: str, stopped: str | None = None) -> list[str]:
    failed = (
        [f"Calls failed for {counted(len(failures), thing)}. Run the same command again to retry them."]
        if failures
        else []
    )
    return [*failed, *some_of(failures), *([f"Stopped early: {stopped}"] if stopped else [])]


def _standings(auditors: Mapping[str, "Standing | None"]) -> list[tuple[str, str]]:
    return [("Standing", _standing(*each)) for each in auditors.items()] or [("Standing", "no auditor was needed")]


def estimated_total(estimate: "Estimate") -> str:
    unknown = [f"the unknown price of {' and '.join(estimate.unpriced)}"] if estimate.unpriced else []
    known = [f"about {dollars(estimate.usd)}"] if estimate.usd or not unknown else []
    return " plus ".join([*known, *unknown])


def describe_estimate(estimate: "Estimate") -> str:
    total = estimated_total(estimate)
    spent = [("Spent", f"{dollars(estimate.spent)} so far")] if estimate.spent else []
    return table([("Pairs", f"{estimate.pools:,}"), *spent, *by_role(estimate.usage), ("Estimate", total)])


def describe_judge(summary: "JudgeSummary", folder: Path) -> str:
    dpo = _stage(summary.dpo) if summary.dpo else "not run (no pairs, or 0 epochs), so the judge is the SFT model"
    return table(
        [("SFT", _stage(summary.sft)), ("DPO", dpo), ("Judge", f"a LoRA adapter for {summary.base}, in {folder}")]
    )


def describe_judging(summary: "JudgingSummary", path: Path) -> str:
    rows = [("Pairs", f"{listed(summary.statuses)}, in {path}"), *by_role(summary.usage)]
    lines = [table(rows)]
    if summary.orders_disagree:
        lines.append(f"The two orders disagree on {counted(summary.orders_disagree, 'pair')}.")
    return "\n".join([*lines, *_shortfalls(summary.failures, "pair")])


def _standing(role: str, standing: "Standing | None") -> str:
    if standing is None:
        return f"the {role} is unchecked, so its labels may be noise. Run `decert check`."
    return f"the {role}'s verdict is {standing.verdict}, on labels by {standing.labelled_by}: {standing.reason}"


def _stage(stage: "StageSummary") -> str:
    losses = [step["loss"] for step in stage.history]
    quarter = max(1, len(losses) // 4)
    left_out = f" ({len(stage.too_long):,} too long, left out)" if stage.too_long else ""
    return (
        f"{counted(stage.rows, 'row')}{left_out}, {counted(len(losses), 'step')} of {stage.batch_size}, "
        f"loss {mean(losses[:quarter]):.3f} in the first quarter and {mean(losses[-quarter:]):.3f} in the last"
    )
