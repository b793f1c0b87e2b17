"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

Data = Annotated[
    str, typer.Argument(metavar="DATA", help="A file, a Hub name, or helpsteer3, judgebench, llmbar or rm-bench.")
]
Limit = Annotated[int | None, typer.Option(metavar="N", help="Take a seeded subset, balanced over domains.")]
Split = Annotated[str | None, typer.Option(metavar="NAME", help="Of a named set, such as train or validation.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="Cap what all runs with this output cost.")]
RunOut = Annotated[Path | None, typer.Option("--out", "-o", metavar="RUN", help="The run folder.")]
Exhaustive = Annotated[bool, typer.Option("--exhaustive", help="Score every judgment of every pool.")]
SampleMore = Annotated[bool, typer.Option("--sample-more", help="Also sample for rows with judgments.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Estimate calls, tokens and dollars.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before costly work.")]
SkipCheck = Annotated[bool, typer.Option("--skip-check", help="Use unchecked or failing auditors.")]
Base = Annotated[str | None, typer.Option(metavar="MODEL", help="The model to train: on the Hub, or in a folder.")]
Gpus = Annotated[int | None, typer.Option(metavar="N", help="Use this many GPUs.")]
Budget = Annotated[int, typer.Option(metavar="N", help="About how many answers a prompt search may score.")]
ApiBase = Annotated[list[str] | None, typer.Option(metavar="URL", help="The server from `decert serve`.")]
MaxTokens = Annotated[int | None, typer.Option(metavar="N", help="For a judge's reply. Default: the first judge's.")]
Grammar = Annotated[bool, typer.Option("--grammar", help="Hold the judges to the certificate's form.")]
Measures = Annotated[
    list[str] | None,
    typer.Option("--measure", metavar="NAME", help="Also: certificate, checklist, flaws, counterfactual or all."),
]
LABELLED_HELP = "A labelled file, or haluquestqa, helpsteer3, helpsteer3-atomic or metacritique."
AsJson = Annotated[bool, typer.Option("--json", help="Put the result on standard output, as JSON.")]
