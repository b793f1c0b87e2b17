"""`decert check`: are the configured models reachable, and good enough for their roles?"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from os import PathLike
from pathlib import Path

from decert.config.loading import load_config
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, ROLES, Config, role_named
from decert.data.reader import read_rows
from decert.data.source import Data
from decert.errors import InputError
from decert.evaluation.auditors.endpoints import probe_all
from decert.evaluation.auditors.examination import Examination, Plan, cast_for, plan_for
from decert.evaluation.auditors.page import check_page
from decert.evaluation.auditors.report import CONFIGURED, CheckReport, EndpointReport
from decert.evaluation.labelled.reader import read_labelled
from decert.evaluation.labelled.sheet_export import write_sheet
from decert.folders.files import write_record, write_text
from decert.folders.run import RunFolder
from decert.folders.workshop import Workshop
from decert.programs.gateway.cast import cast_of, check_access, check_prices, hosts_notice
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.ledger import check_cap
from decert.terminal import Terminal

_SAMPLE_ROWS, _ROWS = 20, 200


def check(
    data: Data | None = None,
    out: str | PathLike[str] = "decert-check",
    config: Config | None = None,
    *,
    roles: Iterable[str] | None = None,
    compare: Mapping[str, Config] | None = None,
    limit: int | None = None,
    part: str | None = None,
    brief: bool = False,
    max_cost: float | None = None,
    quiet: bool = False,
) -> CheckReport:
    """Measures the auditors against labelled `data`: a file, a public set's name, or by default the bundled sample.

    `compare` names other configs to measure beside this one. `brief` leaves out the pooled setup and the
    perturbations. The folder `out` gets check.json, the figure and every reply, so running it again resumes.
    """
    config, folder, terminal = config or load_config(), Workshop(out), Terminal(quiet)
    check_cap(max_cost)
    asked = {role_named(name) for name in ([roles] if isinstance(roles, str) else roles or ROLES)}
    auditors = [role for role in AUDITORS if role in asked]
    others = dict(compare or {})
    if CONFIGURED in others:
        raise InputError(f"compare: {CONFIGURED!r} is the name of the config itself")
    seen = {key for each in (config, *others.values()) for key in _seen_by(each, auditors)}
    rows = (_SAMPLE_ROWS if data is None else _ROWS) if limit is None else limit
    labelled = read_labelled(data, config, auditors or asked, rows, part=part, seen=seen, terminal=terminal)
    served = [role for role in auditors if any(item.serves(role) for item in labelled.items)]
    if not brief and any(len(item.reviews_for(role)) > 1 for item in labelled.items for role in served):
        others.setdefault(
            "single" if config.pooled else "pooled", config.model_copy(update={"pooled": not config.pooled})
        )
    plan = plan_for(config, served, others)
    cast = [*cast_of(config, asked), *cast_for(plan)]
    check_access(cast)
    if max_cost is not None:
        check_prices(cast)
    with folder.opened() as store:
        terminal.say(hosts_notice(cast))
        endpoints = probe_all(cast, store, max_cost)
        plan = _answering(plan, endpoints)
        with closing(Gateway(cast_for(plan), store, Terminal(quiet=True), max_cost, roles_stop_alone=True)) as gateway:
            examination = Examination(plan, labelled, gateway)
            examination.run(terminal, perturb=not brief)
        reports = examination.role_reports(store)
        examination.remember(reports)
        failures = [*(failure for each in reports for failure in each.failures), *examination.failures]
        is_unfit = any(each.verdict == "fail" and each.setup == CONFIGURED for each in reports)
        report = CheckReport(
            passed=not (is_unfit or failures or any(each.problems for each in endpoints)),
            data=labelled.name,
            labelled_by=labelled.labelled_by,
            rows=len(labelled.items),
            left_out=labelled.left_out,
            endpoints=endpoints,
            roles=reports,
            selection=examination.selection(),
            perturbations=examination.perturbations(),
            failures=failures,
            usage=store.usage(),
        )
        said = examination.labels_by("verifier"), examination.labels_by("matcher")
        write_text(folder.report, check_page(report, labelled.items, *said))
        _write(report, folder)
    return report


def export_labels(
    run: str | PathLike[str], count: int, out: str | PathLike[str] = "labels.csv", config: Config | None = None
) -> int:
    """Writes `count` of a run's audited rows as a CSV to correct, which `check` and `optimize` read back. `run` is a
    run folder or a file of pools. Gives the number written."""
    if count < 1:
        raise InputError(f"export: should be 1 or more, and is {count}")
    source = Path(run).expanduser()
    if source.is_dir():  # its certificates were read under its own policies
        judge, source = RunFolder(run).read_summary().judge, RunFolder(run).pools
        config = load_config(preset="openai", overrides=judge.model_dump(include={"policies", "default_domain"}))
    config = config or load_config()
    return write_sheet(read_rows(source), count, config.policy_for, config.seed, Path(out).expanduser())


def _seen_by(config: Config, roles: Sequence[RoleName]) -> list[str]:
    """An optimised prompt would be flattered by the rows that shaped it."""
    return [key for _, settings in cast_of(config, roles) if settings.program for key in settings.program.seen]


def _answering(plan: Plan, endpoints: Sequence[EndpointReport]) -> Plan:
    """Less the roles that need a model which did not answer."""
    alive = {(each.role, each.model, each.address) for each in endpoints if each.answers}

    def answers(config: Config, role: RoleName) -> bool:
        needed = cast_for({CONFIGURED: (plan[CONFIGURED][0], []), "other": (config, [role])})
        return all(
            each.in_process or any((name, each.model, address) in alive for address in each.addresses)
            for name, each in needed
        )

    return {name: (config, [role for role in roles if answers(config, role)]) for name, (config, roles) in plan.items()}


def _write(report: CheckReport, folder: Workshop) -> None:
    write_record(folder.path / "check.json", report)
    (figure := folder.path / "perturbations.png").unlink(missing_ok=True)
    if report.perturbations:
        from decert.evaluation.auditors.plot import plot  # matplotlib takes a second to import

        plot(report.perturbations, figure)
