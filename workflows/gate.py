"""The auditors' standing, and the short check that comes before a large build."""

from collections.abc import Collection
from contextlib import closing

from decert.building.intake import Intake
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.errors import DecertError, NotAsked
from decert.evaluation.auditors.examination import Examination, cast_for, plan_for, standing_of
from decert.evaluation.auditors.identity import standing_key
from decert.evaluation.labelled.reader import read_labelled
from decert.folders.call_store import CallStore
from decert.folders.standings import Standing, recall
from decert.programs.gateway.gateway import Gateway
from decert.terminal import Terminal

LARGE_POOLS = 500
_SHORT_CHECK_ROWS = 16


def standings(config: Config, roles: Collection[RoleName]) -> dict[RoleName, Standing | None]:
    """Of the auditors among `roles`."""
    return {role: recall(standing_key(config, role, config)) for role in AUDITORS if role in roles}


def require_fit_auditors(
    intake: Intake, store: CallStore, terminal: Terminal, max_cost: float | None
) -> dict[RoleName, Standing | None]:
    """For a large build, checks those that have no standing yet, and refuses those that fail."""
    found = standings(intake.config, intake.roles)
    if sum(not roles.isdisjoint(AUDITORS) for roles in intake.needs.values()) < LARGE_POOLS:
        return found
    if unknown := [role for role, standing in found.items() if not standing or _failed_on_less(standing)]:
        terminal.say(f"This is a large build, so a short check of the {', '.join(unknown)} comes first.")
        found |= _short_check(intake.config, unknown, store, terminal, max_cost)
    unfit = {role: standing for role, standing in found.items() if standing and standing.verdict == "fail"}
    if unfit:
        reasons = (f"The {role} ({intake.config.maker(role)}) fails: {each.reason}." for role, each in unfit.items())
        raise DecertError(
            "\n".join(
                [
                    *reasons,
                    "Choose stronger auditors, and compare them with `decert check`. To build with these, "
                    "give --skip-check (in Python, skip_check=True).",
                ]
            )
        )
    return found


def _failed_on_less(standing: Standing) -> bool:
    """Too few rows fail any auditor."""
    return standing.verdict == "fail" and standing.prompts < _SHORT_CHECK_ROWS


def _short_check(
    config: Config, roles: list[RoleName], store: CallStore, terminal: Terminal, max_cost: float | None
) -> dict[RoleName, Standing]:
    labelled, plan = read_labelled(None, config, roles, _SHORT_CHECK_ROWS), plan_for(config, roles, {})
    with closing(Gateway(cast_for(plan), store, terminal, max_cost, roles_stop_alone=True)) as gateway:
        examination = Examination(plan, labelled, gateway)
        try:
            examination.run(terminal, perturb=False)
        except NotAsked as reason:
            raise DecertError(f"The check of the auditors stopped early: {reason}") from None
    reports = examination.role_reports(store)
    examination.remember(reports)
    if failed := next((each.failures for each in reports if each.failures and each.verdict == "fail"), None):
        raise DecertError(f"The check of the auditors is incomplete. {failed[0].reason}")
    return {report.role: standing_of(report, labelled) for report in reports}
