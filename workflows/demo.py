"""`decert demo`: the bundled sample, built and shown."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from textwrap import shorten

from decert.config.loading import load_config
from decert.data.files import json_lines
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.errors import require_extra
from decert.folders.judge import JudgeSummary
from decert.folders.rows import DpoRow, ScoreRow
from decert.folders.run import RunFolder
from decert.folders.summary import RunSummary
from decert.records import Record
from decert.terminal import Terminal
from decert.workflows.build import build
from decert.workflows.train import train
from decert.workflows.wording import describe_judge, describe_run

# What fits in a few minutes on two cores.
_LIVE_POOLS = 4
_LIVE_SETTINGS = {"judges.0.samples": 2}
_WIDTH = 100


class DemoSummary(Record):
    run: RunSummary
    judge: JudgeSummary | None = None


def demo(out: str | PathLike[str] = "decert-demo", *, live: bool = False, quiet: bool = False) -> DemoSummary:
    """Builds the bundled sample into `out`/run, with no key and no model.

    With `live`, it takes a part of the sample, adds judgments from a small model in this process, audits those, and
    trains a judge into `out`/judge.
    """
    terminal, run, judge = Terminal(quiet), RunFolder(Path(out) / "run"), Path(out).expanduser() / "judge"
    config = load_config(preset="cpu", overrides=_LIVE_SETTINGS)
    terminal.say("The sample's pairs, judgments and labels are supplied. A model wrote and labelled all of them.")
    if live:
        require_extra("train")
        terminal.say(f"{config.judges[0].name} now adds judgments to {_LIVE_POOLS} pools, and those are audited live.")
    limit = _LIVE_POOLS if live else None
    # Exhaustive, since the supplied judgments alone would settle most selections.
    built = build(SAMPLE, run.path, config, exhaustive=True, sample_more=live, limit=limit, quiet=quiet)
    trained = train(run.path, judge, config, quiet=quiet) if live else None
    terminal.say("\n".join([*_example(run), "", describe_run(built, run.path)]))
    if trained:
        terminal.say(describe_judge(trained, judge))
        terminal.say("\nThese small models show the pipeline. Their labels and this judge are not fit for use.")
    return DemoSummary(run=built, judge=trained)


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
