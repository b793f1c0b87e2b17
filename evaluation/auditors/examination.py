"""Sets the auditors of one or more setups to work on labelled data, and gathers their figures."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence
from typing import Any

from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.errors import CallFailed
from decert.evaluation.auditors import perturbations
from decert.evaluation.auditors.edits import EDITS
from decert.evaluation.auditors.identity import identity_of, standing_key
from decert.evaluation.auditors.report import CONFIGURED, RoleReport
from decert.evaluation.auditors.selection_agreement import selects_alike
from decert.evaluation.auditors.trial import Trial
from decert.evaluation.auditors.verdicts import figures_of, is_decidable, verdict_on
from decert.evaluation.intervals import figure_of, share
from decert.evaluation.labelled.item import Item
from decert.evaluation.labelled.reader import Labelled
from decert.figure import Figure
from decert.folders.call_store import CallStore
from decert.folders.standings import Standing, remember
from decert.folders.summary import Failure
from decert.programs.auditors import Auditors
from decert.programs.gateway.cast import Cast, cast_of
from decert.programs.gateway.endpoint import keep_calls_together
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.loop import all_of
from decert.terminal import Terminal

# The roles to measure under each setup, by its name. The first setup is the configured one.
Plan = Mapping[str, tuple[Config, Sequence[RoleName]]]


def plan_for(config: Config, roles: Sequence[RoleName], others: Mapping[str, Config]) -> Plan:
    """Another setup is measured only in the roles that it changes."""
    changed = {
        name: (other, [role for role in roles if identity_of(other, role) != identity_of(config, role)])
        for name, other in others.items()
    }
    return {CONFIGURED: (config, roles), **changed}


def cast_for(plan: Plan) -> Cast:
    scorer = cast_of(plan[CONFIGURED][0], ["matcher"] if any("analyzer" in roles for _, roles in plan.values()) else [])
    return [*(member for config, roles in plan.values() for member in cast_of(config, roles)), *scorer]


class Examination:
    """`failures` are those of the perturbations. Each trial has its own."""

    def __init__(self, plan: Plan, labelled: Labelled, gateway: Gateway) -> None:
        self._plan, self._labelled, self._items, self._gateway = plan, labelled, labelled.items, gateway
        auditors = {name: Auditors(config, gateway) for name, (config, _) in plan.items()}
        self._configured = auditors[CONFIGURED]
        self._trials = {
            (name, role): Trial(role, name, config, auditors[name], self._configured)
            for name, (config, roles) in plan.items()
            for role in roles
        }
        self._successes: dict[int, dict[tuple[str, str], bool]] = {}
        self.failures: list[Failure] = []

    def run(self, terminal: Terminal, *, perturb: bool) -> None:
        if not self._trials:
            return
        perturb = perturb and {"verifier", "matcher"} <= set(self._plan[CONFIGURED][1])
        in_progress = asyncio.Semaphore(self._gateway.capacity)

        async def take(index: int, advance: Callable[[], None]) -> None:
            keep_calls_together()
            async with in_progress:
                await self._take(index, perturb)
            advance()

        with terminal.progress("Labelled rows", len(self._items), note=self._gateway.ledger) as advance:
            rows = (take(index, advance) for index in range(len(self._items)))
            self._gateway.run(all_of(rows))

    def role_reports(self, store: CallStore) -> list[RoleReport]:
        reports = []
        for trial in self._trials.values():
            figures = figures_of(trial, self._items, self._trials.get((CONFIGURED, trial.role), trial))
            verdict, reason = verdict_on(trial, figures)
            report = RoleReport(
                role=trial.role,
                setup=trial.setup,
                auditor=trial.config.maker(trial.role),
                verdict=verdict,
                reason=reason,
                prompts=len({self._items[index].key for index in trial.counts}),
                figures=figures,
                usage=store.usage_of(trial.keys),
                failures=trial.failures,
            )
            reports.append(report)
        return reports

    def remember(self, reports: Collection[RoleReport]) -> None:
        """A failure that is owed to too few labels, or may be owed to failed calls, is not held against a role."""
        for report in reports:
            if report.verdict != "fail" or (is_decidable(report.role, report.figures) and not report.failures):
                key = standing_key(self._plan[report.setup][0], report.role, scorer=self._plan[CONFIGURED][0])
                remember(key, standing_of(report, self._labelled))

    def selection(self) -> dict[str, Figure]:
        found = {}
        for name, (config, _) in self._plan.items():
            verifier, matcher = self._trial_of(config, "verifier"), self._trial_of(config, "matcher")
            if verifier and matcher:
                alike = {
                    index: selects_alike(self._items[index], verifier.labels[index], matcher.labels[index], config)
                    for index in sorted(verifier.labels.keys() & matcher.labels.keys())
                }
                found[name] = self._rate(alike)
        return {name: figure for name, figure in found.items() if figure}

    def perturbations(self) -> dict[str, dict[str, Figure]]:
        rates = {
            edit: {
                score: rate
                for score in perturbations.SCORES
                if (rate := self._rate({index: each.get((edit, score)) for index, each in self._successes.items()}))
            }
            for edit in EDITS
        }
        return {edit: by_score for edit, by_score in rates.items() if by_score}

    def labels_by(self, role: RoleName) -> Mapping[int, Mapping[int, Any]]:
        """The configured auditor's, by item and review."""
        return trial.labels if (trial := self._trials.get((CONFIGURED, role))) else {}

    def _trial_of(self, config: Config, role: RoleName) -> Trial | None:
        alike = (
            each for each in self._trials.values() if identity_of(each.config, each.role) == identity_of(config, role)
        )
        return next(alike, None)

    async def _take(self, index: int, perturb: bool) -> None:
        """One role's setups follow one another, while a server's prefix cache still holds their shared prompt."""
        item = self._items[index]
        for role in AUDITORS:
            for trial in self._trials.values():
                if trial.role == role and item.serves(trial.role):
                    await self._noting(trial.failures, item, trial.take(index, item, self._stranger(index, trial.role)))
        if perturb:
            await self._noting(self.failures, item, self._perturb(index))

    async def _perturb(self, index: int) -> None:
        config, stranger = self._plan[CONFIGURED][0], self._stranger(index, "verifier")
        self._successes[index] = await perturbations.successes(self._items[index], stranger, self._configured, config)

    async def _noting(self, failures: list[Failure], item: Item, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except CallFailed as failure:
            failures.append(Failure(id=item.name, reason=str(failure)))

    def _stranger(self, index: int, role: RoleName) -> Item:
        """The next item with another prompt, or this one if there is none."""
        items = self._items
        following = (items[(index + step) % len(items)] for step in range(1, len(items)))
        return next((each for each in following if each.key != items[index].key and each.serves(role)), items[index])

    def _rate(self, outcomes: Mapping[int, bool | None]) -> Figure | None:
        known = sorted((index, outcome) for index, outcome in outcomes.items() if outcome is not None)
        return figure_of(
            share("yes", "no"), [(self._items[index].key, {"yes": it, "no": not it}) for index, it in known]
        )


def standing_of(report: RoleReport, labelled: Labelled) -> Standing:
    return Standing(
        verdict=report.verdict, reason=report.reason, labelled_by=labelled.labelled_by, prompts=report.prompts
    )
