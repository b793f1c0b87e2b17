"""The commands that put a judge to work."""

import json
import sys
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer

import decert
from decert.errors import EndpointError, InputError
from decert.workflows.cli.options import ApiBase, AsJson, Data, DryRun, Grammar, MaxCost, MaxTokens, Split, Yes
from decert.workflows.cli.output import finish, finish_estimate, finish_writing, print_json, terminal
from decert.workflows.cli.settings import DataSettings, Settings
from decert.workflows.wording.of_runs import describe_judging

JudgeArgument = Annotated[Path, typer.Argument(metavar="JUDGE", help="A judge folder from `decert train`.")]


def judge(
    settings: DataSettings,
    data: Data,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="The verdicts, as JSON Lines.")
    ] = None,
    name: Annotated[str | None, typer.Option("--judge", metavar="JUDGE", help="A judge folder or a model.")] = None,
    one_order: Annotated[bool, typer.Option("--one-order", help="Do not also judge each pair exchanged.")] = False,
    samples: Annotated[int, typer.Option(metavar="N", help="Replies for each order.")] = 1,
    choose: Annotated[
        str, typer.Option(metavar="HOW", help="vote, or audit: the best-audited reply decides.")
    ] = "vote",
    abstain: Annotated[
        bool, typer.Option("--abstain", help="Give no verdict without a positive verified margin.")
    ] = False,
    temperature: Annotated[float | None, typer.Option(metavar="T", help="Default: 0 for one sample, else 1.")] = None,
    api_base: ApiBase = None,
    max_tokens: MaxTokens = None,
    grammar: Grammar = False,
    split: Split = None,
    dry_run: DryRun = False,
    max_cost: MaxCost = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Give a verdict with its certificate for each pair. A rerun resumes."""
    config = settings.config()
    options: dict[str, Any] = {"both_orders": not one_order, "choose": choose, "abstain": abstain, "split": split}
    options |= {"samples": samples, "temperature": temperature, "max_tokens": max_tokens}
    options |= {"api_base": api_base, "grammar": grammar}
    if dry_run:
        finish_estimate(decert.estimate_judging(data, out, name, config, **options), as_json)
    if out is None:
        raise InputError("Name the file for the verdicts, with -o FILE.")
    summary = decert.judge_file(data, out, name, config, max_cost=max_cost, yes=yes, **options)
    terminal.say(describe_judging(summary, out))
    finish(summary, as_json, summary.complete)


def serve(
    settings: Settings,
    words: Annotated[
        list[str], typer.Argument(metavar="JUDGE... [-- VLLM_OPTIONS]", help="Judge folders of one base model.")
    ],
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="0.0.0.0 opens it to your network.")] = "127.0.0.1",
    port: Annotated[int | None, typer.Option(metavar="N", help="Default: 8090.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start vLLM with the adapter, and check that it is in effect."""
    judges, config = list(takewhile(lambda word: not word.startswith("-"), words)), settings.config()
    with decert.serve(*judges, config=config, host=host, port=port, options=words[len(judges) :]) as server:
        for folder, model in server.models.items():
            terminal.say(f"Ready: {folder} is served as {model}. Use --judge {folder} --api-base {server.api_base}")
        if as_json:
            print_json(json.dumps({"api_base": server.api_base, "models": server.models}))
            sys.stdout.flush()  # a script waits for this line
        with suppress(KeyboardInterrupt):
            raise EndpointError(f"vLLM ended with status {server.process.wait()}")


def export(
    judge: JudgeArgument,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FOLDER", help="A new folder for the merged model.")],
    evaluation: Annotated[
        Path | None, typer.Option("--eval", metavar="FOLDER", help="Put its figures in the card.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Merge a judge into its base model, with a model card."""
    finish_writing("the merged judge and its model card", decert.export(judge, out, evaluation=evaluation), as_json)
