"""`decert audit`: scores and flags for judgments that exist already."""

from contextlib import closing
from functools import partial
from os import PathLike

from decert.auditing.dossier import Dossier
from decert.auditing.findings import findings
from decert.auditing.intake import Caseload, take_in
from decert.auditing.review import Review
from decert.building.estimate import Estimate
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.source import Data, source_name
from decert.errors import InputError
from decert.evaluation.audit_tally import AuditTally
from decert.folders.audit import AuditFolder, AuditSummary
from decert.folders.call_store import CallStore
from decert.folders.run import RunDraft
from decert.programs.auditing.inquiry import Inquiry
from decert.programs.estimate.guesses import Guesses
from decert.programs.estimate.rehearsal import Rehearsal
from decert.programs.gateway.cast import cast_of, check_access
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.programs.stream import in_order
from decert.report.of_audit import AuditReport
from decert.terminal import Terminal
from decert.workflows.gate import standings
from decert.workflows.passes import last_pass
from decert.workflows.spending import DRY_RUN_ROWS, confirm_cost, store_to_rehearse


def audit(
    data: Data,
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    limit: int | None = None,
    split: str | None = None,
    max_cost: float | None = None,
    yes: bool = False,
    quiet: bool = False,
) -> AuditSummary:
    """Audits every judgment in `data`, certificates or prose, into the folder `out`. Running it again resumes.

    It writes review.csv with the worst first, scores.jsonl and report.html. The rows need no winner.
    """
    config, folder, terminal = config or load_config(), AuditFolder(out), Terminal(quiet)
    if limit and folder.is_source(data):
        raise InputError(f"{data}: a limit would change this very file. Choose another run folder.")
    check_cap(max_cost)
    with take_in(data, config, split, limit, terminal) as caseload:
        cast = cast_of(config, caseload.roles)
        check_access(cast, folder)
        with folder.opened() as store, closing(Gateway(cast, store, terminal, max_cost, folder.batches)) as gateway:
            if max_cost is None and not yes:
                confirm_cost(partial(_rehearse, caseload, store, folder), cast, terminal)
            go_through = partial(_go_through, caseload, gateway, folder, terminal)
            with last_pass(go_through, folder, gateway) as (draft, (tally, report)):
                summary = AuditSummary(
                    **tally.fields(),
                    stopped=gateway.reason_to_stop if tally.was_interrupted else None,
                    source=source_name(data),
                    usage=store.usage(),
                    usage_to_date=store.usage(to_date=True),
                    auditors=standings(config, caseload.roles),
                    config=config.model_dump(mode="json"),
                    pools_sha256=draft.digest_of(folder.pools),
                    review_sha256=draft.digest_of(folder.review),
                )
                draft.publish(summary, report.html(summary), terminal)
    return summary


def estimate_audit(
    data: Data,
    out: str | PathLike[str] | None = None,
    config: Config | None = None,
    *,
    limit: int | None = None,
    split: str | None = None,
) -> Estimate:
    """What `audit` would still cost with these arguments. It makes no call."""
    folder = None if out is None else AuditFolder(out)
    with take_in(data, config or load_config(), split, limit) as caseload, store_to_rehearse(folder) as store:
        return _rehearse(caseload, store, folder, DRY_RUN_ROWS)


def _rehearse(caseload: Caseload, store: CallStore, folder: AuditFolder | None, most: int) -> Estimate:
    with closing(Rehearsal.of_a_run(store, caseload.needs, folder, most)) as rehearsal:
        inquiry = Inquiry(caseload.config, rehearsal)
        for dossier in caseload.dossiers(rehearsal.drawn):
            rehearsal.take(Guesses(dossier.pool), inquiry.complete(dossier))
    return rehearsal.estimate(len(caseload.needs))


def _go_through(
    caseload: Caseload, gateway: Gateway, folder: AuditFolder, terminal: Terminal, draft: RunDraft
) -> tuple[AuditTally, AuditReport]:
    tally, report, review = AuditTally(caseload.dropped), AuditReport(), Review()
    inquiry = Inquiry(caseload.config, gateway)
    with terminal.progress("Rows", len(caseload.needs), note=gateway.ledger) as advance:
        for dossier in in_order(caseload.dossiers(), inquiry.complete, gateway, advance, _if_complete):
            rows = findings(dossier)
            tally.add(dossier, rows)
            report.add(dossier, rows)
            draft.add(folder.pools, dossier.pool.to_json())
            for row in rows:
                review.add(row)
                draft.add(folder.scores, row.model_dump_json())
    for line in review.lines():
        draft.add(folder.review, line)
    return tally, report


def _if_complete(dossier: Dossier) -> Dossier | None:
    return None if dossier.roles_needed else dossier
