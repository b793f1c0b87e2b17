"""`decert demo`: the bundled sample, built and shown."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from textwrap import shorten
from typing import Any

from decert.config.loading import load_config
from decert.data.files import json_lines
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.evaluation.judges.report import EvalReport
from decert.folders.judge import JudgeSummary
from decert.folders.pipeline import PipelineFolder
from decert.folders.rows import DpoRow, ScoreRow
from decert.folders.run import RunFolder
from decert.folders.summary import RunSummary
from decert.records import Record
from decert.terminal import Terminal
from decert.workflows.build import build
from decert.workflows.wording.of_evaluation import describe_evaluation
from decert.workflows.wording.of_runs import describe_run

# What fits in a few minutes on two cores.
_LIVE_POOLS, _HELD_OUT = 4, 2
_LIVE_SETTINGS = {"judges.0.samples": 1}
_WIDTH = 100


class DemoSummary(Record):
    run: RunSummary
    judge: JudgeSummary | None = None
    evaluation: EvalReport | None = None


def demo(out: str | PathLike[str] = "decert-demo", *, live: bool = False, quiet: bool = False) -> DemoSummary:
    """Builds the bundled sample into `out`/run, with its report.html, with no key and no model.

    With `live`, it is a whole `run` on a part of the sample: a small model in this process adds judgments, those are
    audited, and a judge is trained and evaluated.
    """
    terminal, folder = Terminal(quiet), PipelineFolder(Path(out) / "run")
    config = load_config(preset="cpu", overrides=_LIVE_SETTINGS)
    terminal.say("The sample's pairs, judgments and labels are supplied. A model wrote and labelled all of them.")
    # Exhaustive, since the supplied judgments alone would settle most selections.
    if not live:
        built = build(SAMPLE, folder.path, config, exhaustive=True, quiet=quiet)
        terminal.say("\n".join([*_example(folder), "", describe_run(built, folder.path)]))
        return DemoSummary(run=built)
    from decert.workflows.pipeline.run import run

    terminal.say(f"{config.judges[0].name} now adds judgments to {_LIVE_POOLS} pools, and those are audited live.")
    scope: dict[str, Any] = {"exhaustive": True, "sample_more": True, "limit": _LIVE_POOLS, "holdout": _HELD_OUT}
    done = run(SAMPLE, folder.path, config, **scope, grammar=True, skip_check=True, quiet=quiet)
    terminal.say("\n".join([*_example(folder), "", describe_evaluation(done.evaluation, folder.evaluation.path)]))
    terminal.say(
        "\nThese small models show the pipeline. Their labels and this judge are not fit for use, and its certificates "
        "are valid because a grammar holds it to the form."
    )
    return DemoSummary(run=done.run, judge=done.judges["DeCert"], evaluation=done.evaluation)


def _example(run: RunFolder) -> Iterator[str]:
    """One pair with a right verdict on both sides, which only the audit can tell apart."""
    pairs = (DpoRow.model_validate(row) for _, row in json_lines(run.dpo))
    if not (pair := next((pair for pair in pairs if pair.kind == "rationale"), None)):
        return
    pool = next(pool for _, pool, _ in read_rows(run.pools) if pool.id == pair.id)
    scores = [ScoreRow.model_validate(row) for _, row in json_lines(run.scores) if row["id"] == pair.id]
    yield f"\nAn example, {pool.id}. Two judgments rightly pick {pool.winner}, and only one has good reasons."
    for name, text in (("Prompt", pool.prompt[-1].content), ("A", pool.response_a), ("B", pool.response_b)):
        yield f"  {name + ':':<10}{shorten(text, _WIDTH)}"
    for name, quality in (("Chosen", pair.chosen_quality), ("Rejected", pair.rejected_quality)):
        row = next(row for row in scores if row.quality == quality)
        yield (
            f"  {name + ':':<10}quality {row.quality:.2f} (soundness {row.soundness:.2f}, "
            f"coverage {row.coverage:.2f}, decision support {row.decision_support:.2f})"
        )
        weakest = min(row.claims or [], key=lambda claim: claim.support or 0)
        if weakest.support != 1:
            yield f"{'':<12}weakest claim ({weakest.support:.2f}): {shorten(weakest.text, _WIDTH)}"
