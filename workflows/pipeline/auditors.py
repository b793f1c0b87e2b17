"""Before the build: optimises the auditors' prompts, and checks the auditors."""

from collections.abc import Collection, Sequence
from pathlib import Path

from decert.config.program import read_program
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.data.source import Data
from decert.errors import InputError
from decert.evaluation.labelled.reader import read_labelled
from decert.folders.workshop import Workshop
from decert.optimize.defaults import ROWS
from decert.optimize.splits import split
from decert.records import digest
from decert.terminal import Terminal
from decert.workflows.check import check
from decert.workflows.gate import standings
from decert.workflows.optimize import optimize_prompt
from decert.workflows.pipeline.setting import Setting
from decert.workflows.wording.of_check import verdicts

# The matcher scores the analyzer, so it comes first.
_ORDER: tuple[RoleName, ...] = ("verifier", "matcher", "analyzer")


def roles_to_optimize(labels: Data, config: Config, terminal: Terminal) -> dict[RoleName, str]:
    """Each with a digest of its labels. Those that the labels cannot serve are named, before anything is spent."""
    found: dict[RoleName, str] = {}
    reasons = []
    read_labelled(labels, config, AUDITORS, 1)  # a fault in the file is an error, and no reason to pass a role over
    for role in _ORDER:
        try:
            if config.settings_of(role)[0].provider == "nli":
                raise InputError("an NLI model reads no prompt")
            labelled = read_labelled(labels, config, [role], ROWS)
            split(labelled, config.seed, ())
            found[role] = digest([(item.pool, item.issues, item.reviews) for item in labelled.items])
        except InputError as error:
            reasons.append(f"The {role} is not optimised: {error}")
    if not found:
        raise InputError("\n".join(reasons))
    for reason in reasons:
        terminal.say(reason)
    return found


def optimize_auditors(setting: Setting, labels: Data, roles: Sequence[RoleName], config: Config, budget: int) -> Config:
    for role in roles:
        path, quiet = _program_path(setting, role), setting.terminal.quiet
        cap = setting.cap_for(Workshop.beside(path))
        report = optimize_prompt(role, labels, path, config, budget=budget, max_cost=cap, quiet=quiet)
        choice = "takes its new prompt" if report.recommended else "keeps its prompt, since no other won beyond noise"
        setting.terminal.say(f"The {role} {choice}: {report.measure} {report.before}, then {report.after}.")
        config = with_winners(setting, [role], config)
    return config


def with_winners(setting: Setting, roles: Sequence[RoleName], config: Config) -> Config:
    for role in roles:
        if (program := read_program(_program_path(setting, role))).report["recommended"]:
            config = config.varied(**{role: config.settings_of(role)[0].model_copy(update={"program": program})})
    return config


def check_auditors(
    setting: Setting, roles: Collection[RoleName], labels: Data | None, labelled: Collection[RoleName], config: Config
) -> None:
    """On the test part of the labels where they serve, and else on the sample, unless the standing is known. The build
    then refuses one that fails, if it is large."""
    unknown = [role for role, known in standings(config, roles).items() if not (known or role in labelled)]
    for name, data, asked in (
        ("labels", labels, [role for role in roles if role in labelled]),
        ("sample", None, unknown),
    ):
        if asked:
            folder, part = Workshop(setting.folder.checks / name), None if data is None else "test"
            cap, quiet = setting.cap_for(folder), setting.terminal.quiet
            report = check(data, folder.path, config, roles=asked, part=part, brief=True, max_cost=cap, quiet=quiet)
            setting.terminal.say("\n".join(verdicts(report, asked)))


def _program_path(setting: Setting, role: RoleName) -> Path:
    return setting.folder.programs / f"{role}.json"
