"""`decert build`: sample, audit, select."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from functools import partial
from os import PathLike
from pathlib import Path

from decert.building.conclusion import Conclusion, conclude
from decert.building.intake import Intake, take_in
from decert.building.plan import roles_needed
from decert.building.tally import Tally
from decert.building.work import Scope, Work
from decert.calls import ChatMessages
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.source import Data, source_name
from decert.errors import InputError
from decert.folders.rows import DpoRow, SftRow
from decert.folders.run import RunDraft, RunFolder
from decert.folders.summary import JudgePrompt, RunSummary
from decert.programs.audit import Audit
from decert.programs.gateway.cast import cast_of, check_access
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.programs.roles import judge_messages, judge_prompt
from decert.programs.stream import in_order
from decert.report.of_build import BuildReport
from decert.selection import Candidate
from decert.signatures.quoting import defused
from decert.terminal import Terminal
from decert.workflows.estimate import rehearse_build
from decert.workflows.gate import require_fit_auditors, standings
from decert.workflows.passes import last_pass
from decert.workflows.spending import confirm_cost


def build(
    data: Data,
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    exhaustive: bool = False,
    sample_more: bool = False,
    limit: int | None = None,
    split: str | None = None,
    held_out: Collection[str] = (),
    max_cost: float | None = None,
    yes: bool = False,
    skip_check: bool = False,
    quiet: bool = False,
) -> RunSummary:
    """Turns preference pairs into SFT targets and DPO pairs, in the run folder `out`. Running it again resumes.

    `data` is a file, a public set's name or a list of rows. Rows whose `prompt_key()` is `held_out` are left out.
    `max_cost` caps the dollars of all builds in the folder. Without it or `yes`, a costly build asks first. A large
    build refuses auditors that fail a short check, unless `skip_check`. If calls failed or were not made, the summary's
    `complete` is false, and the pools that depend on them are left out until a rerun completes them.
    """
    config, folder, terminal = config or load_config(), RunFolder(out), Terminal(quiet)
    if (limit or sample_more or held_out) and folder.is_source(data):
        raise InputError(f"{data}: a limit or more samples would change this very file. Choose another run folder.")
    check_cap(max_cost)
    scope, prompt = Scope(exhaustive=exhaustive, sample_more=sample_more), judge_prompt(config)
    with take_in(data, config, scope, split, limit, held_out, terminal) as intake:
        cast = cast_of(config, intake.roles)
        check_access(cast, folder)
        with folder.opened() as store, ExitStack() as stack:
            if max_cost is None and not yes:
                confirm_cost(partial(rehearse_build, intake, store, folder), cast, terminal)
            auditors = (
                standings(config, intake.roles)
                if skip_check
                else require_fit_auditors(intake, store, terminal, max_cost)
            )
            gateway = stack.enter_context(closing(Gateway(cast, store, terminal, max_cost, folder.batches)))
            go_through = partial(_go_through, intake, prompt, gateway, folder, terminal)
            with last_pass(go_through, folder, gateway) as (draft, (tally, report)):
                counts = tally.counts()
                summary = RunSummary(
                    complete=not counts.failures and not tally.was_interrupted,
                    stopped=gateway.reason_to_stop if tally.was_interrupted else None,
                    source=source_name(data),
                    counts=counts,
                    skew=tally.leanings.skew(),
                    usage=store.usage(),
                    usage_to_date=store.usage(to_date=True),
                    auditors=auditors,
                    programs=config.programs,
                    judge=prompt,
                    config=config.model_dump(mode="json"),
                    pools_sha256=draft.digest_of(folder.pools),
                )
                draft.publish(summary, report.html(summary), terminal)
    return summary


def _go_through(
    intake: Intake, prompt: JudgePrompt, gateway: Gateway, folder: RunFolder, terminal: Terminal, draft: RunDraft
) -> tuple[Tally, BuildReport]:
    """One pass over the pools. Those that need a batched role go as far as the store takes them."""
    tally, report, audit = Tally(intake.dropped), BuildReport(), Audit(intake.config, gateway)
    with terminal.progress("Pools", len(intake.needs), note=gateway.ledger) as advance:
        for work in in_order(intake.pools(), audit.complete, gateway, advance, _if_complete):
            conclusion = conclude(work)
            tally.add(work, conclusion)
            report.add(work, conclusion)
            for file, line in _lines(work, conclusion, prompt, folder):
                draft.add(file, line)
    return tally, report


def _if_complete(work: Work) -> Work | None:
    return None if roles_needed(work) else work


def _lines(work: Work, conclusion: Conclusion, prompt: JudgePrompt, folder: RunFolder) -> Iterator[tuple[Path, str]]:
    yield folder.pools, work.pool.to_json()
    yield from ((folder.scores, row.model_dump_json()) for row in conclusion.scores)
    target, pair = conclusion.selection
    messages = judge_messages(prompt, work.pool, work.policy) if target or pair else []
    if target:
        example = SftRow(id=work.pool.id, prompt=messages, completion=_reply(target), quality=target.quality)
        yield folder.sft, example.model_dump_json()
    if pair:
        preference = DpoRow(
            id=work.pool.id,
            prompt=messages,
            chosen=_reply(pair.chosen),
            rejected=_reply(pair.rejected),
            kind=pair.kind,
            chosen_quality=pair.chosen.quality,
            rejected_quality=pair.rejected.quality,
        )
        yield folder.dpo, preference.model_dump_json()


def _reply(candidate: Candidate) -> ChatMessages:
    return [{"role": "assistant", "content": defused(candidate.text)}]
