"""The stages of a run that ask the judges and the auditors: optimise, check, build."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from decert.building.intake import take_in
from decert.building.work import Scope
from decert.config.roles import RoleName
from decert.config.settings import AUDITORS, Config
from decert.data.source import Data
from decert.errors import DecertError, InputError
from decert.folders.run import RunFolder
from decert.programs.gateway.cast import Cast, cast_of, check_access
from decert.programs.gateway.parameters import parameters_of
from decert.programs.serving.plans import for_roles
from decert.records import digest
from decert.workflows.build import build
from decert.workflows.estimate import rehearse_build
from decert.workflows.pipeline import auditors
from decert.workflows.pipeline.setting import Setting
from decert.workflows.pipeline.split import Split
from decert.workflows.spending import confirm_cost, store_to_rehearse
from decert.workflows.wording.of_runs import describe_run

# A few pools fail on every try, such as those beyond a model's context.
_TOLERATED_FAILURES = 0.05


@dataclass(frozen=True)
class Order:
    """What is to be built."""

    split: Split
    scope: Scope
    limit: int | None
    labels: Data | None
    budget: int
    outcome_only: bool
    skip_check: bool
    keep_going: bool


def build_stages(setting: Setting, order: Order, config: Config, *, asks: bool) -> Config:
    """Gives the config with the prompts that won."""
    folder, labels = setting.folder, order.labels
    tuned = {} if labels is None else auditors.roles_to_optimize(labels, config, setting.terminal)
    recipe = digest(order.split.fingerprint, order.scope, order.limit, tuned, tuned and order.budget, _deciding(config))
    is_built = folder.recipe_of("build") == recipe
    if is_built:
        config = auditors.with_winners(setting, list(tuned), config)
        setting.terminal.say(f"The build in {folder.path} is finished.")
    elif folder.recipe_of("build") and (folder.judge.checkpoints.exists() or folder.judge.sft.summary()):
        raise InputError(
            f"{folder.path}: its judge was trained on a build from other data or settings. Choose a new folder, or "
            f"move {folder.judge.path} and {folder.outcome_only.path} away to build again on the stored replies."
        )
    lacks_ablation = order.outcome_only and folder.recipe_of("outcome-only") != recipe
    if is_built:
        cast = cast_of(config, ["judge"]) if lacks_ablation and not folder.read_summary().complete else []
    else:
        cast = _approved_cast(setting, order, config, list(tuned), asks)
    with setting.serving(for_roles(cast) if setting.vllm else []):
        if not is_built:
            folder.forget_stages()
            config = _prepare_and_build(setting, order, config, list(tuned), {role for role, _ in cast})
            folder.finish("build", recipe)
        if lacks_ablation:
            unaudited = config.varied(selection=config.selection.model_copy(update={"outcome_only": True}))
            _build(setting, order, folder.pools, folder.outcome_only, unaudited)
            folder.finish("outcome-only", recipe)
    return config


def _approved_cast(setting: Setting, order: Order, config: Config, tuned: list[RoleName], asks: bool) -> Cast:
    """Every row is checked, and the cost agreed to, before a server is started."""
    folder, split = setting.folder, order.split
    with take_in(split.data, config, order.scope, split.split, order.limit, split.held_out) as intake:
        helpers: list[RoleName] = [*tuned, "reflection", "matcher"] if tuned else []
        cast = cast_of(config, [*intake.roles, *helpers])
        check_access(cast, folder)
        if asks:
            with store_to_rehearse(folder) as store:
                confirm_cost(partial(rehearse_build, intake, store, folder), cast, setting.terminal)
    return cast


def _prepare_and_build(
    setting: Setting, order: Order, config: Config, tuned: list[RoleName], roles: set[RoleName]
) -> Config:
    if order.labels is not None:
        config = auditors.optimize_auditors(setting, order.labels, tuned, config, order.budget)
    if not order.skip_check:
        auditors.check_auditors(setting, [role for role in AUDITORS if role in roles], order.labels, tuned, config)
    split = order.split
    scope = {**vars(order.scope), "limit": order.limit, "split": split.split, "held_out": split.held_out}
    _build(setting, order, split.data, setting.folder, config, **scope, skip_check=order.skip_check)
    return config


def _build(setting: Setting, order: Order, data: Data, folder: RunFolder, config: Config, **options: Any) -> None:
    cap, quiet = setting.cap_for(folder), setting.terminal.quiet
    summary = build(data, folder.path, config, **options, max_cost=cap, yes=True, quiet=quiet)
    setting.terminal.say(describe_run(summary, folder.path))
    lacking = summary.counts.rows.get("incomplete", 0)
    if not order.keep_going and (
        summary.stopped or lacking > _TOLERATED_FAILURES * sum(summary.counts.domains.values())
    ):
        raise DecertError(
            f"The build lacks {lacking:,} pools, so nothing is trained yet. Run the same command again to complete "
            "them, or give --keep-going to train without them."
        )


def _deciding(config: Config) -> object:
    """The settings that can change a build's result. Limits, prices and addresses cannot."""
    roles = [
        (role, each.model, parameters_of(each), getattr(each, "samples", None))
        for role, each in cast_of(config, ["judge", *AUDITORS])
    ]
    scoring = config.known_policies, config.default_domain, config.scoring, config.selection
    return roles, config.programs, config.pooled, scoring, config.seed
