"""`decert run`: from a data file to a table of judges."""

import gc
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

from decert.building.estimate import Estimate
from decert.building.work import Scope
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.sifting import check_limit
from decert.data.source import Data, rereadable
from decert.errors import InputError, require_extra
from decert.evaluation.judges.rationale import measures_named, roles_for
from decert.evaluation.judges.report import EvalReport
from decert.folders.judge import JudgeFolder, JudgeSummary
from decert.folders.pipeline import PipelineFolder
from decert.folders.summary import RunSummary
from decert.optimize.defaults import BUDGET
from decert.programs.gateway.cast import cast_of, check_access
from decert.programs.gateway.ledger import check_cap
from decert.programs.judging.seat import Decoding
from decert.programs.serving.plans import for_judges, for_roles
from decert.programs.serving.vllm import vllm_program
from decert.records import Record, digest, located
from decert.stored import read_record
from decert.terminal import Terminal
from decert.workflows.estimate import estimate
from decert.workflows.evaluate import evaluate
from decert.workflows.pipeline.building import Order, build_stages
from decert.workflows.pipeline.setting import Setting
from decert.workflows.pipeline.split import Split, split_of
from decert.workflows.train import anchored, check_gpus, train
from decert.workflows.wording.of_runs import describe_judge


class PipelineSummary(Record):
    """`judges` has those that were trained, under their names in the evaluation."""

    run: RunSummary
    judges: dict[str, JudgeSummary]
    evaluation: EvalReport


def run(
    data: Data,
    out: str | PathLike[str],
    config: Config | None = None,
    *,
    labels: Data | None = None,
    budget: int = BUDGET,
    test: Data | None = None,
    holdout: float | None = None,
    outcome_only: bool = False,
    base: str | None = None,
    serve: bool = False,
    gpus: int | None = None,
    limit: int | None = None,
    split: str | None = None,
    exhaustive: bool = False,
    sample_more: bool = False,
    measures: Iterable[str] = (),
    max_tokens: int | None = None,
    grammar: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    skip_check: bool = False,
    keep_going: bool = False,
    quiet: bool = False,
) -> PipelineSummary:
    """Holds out a split, optimises the auditors on any `labels`, checks them, builds, trains and evaluates, all in the
    run folder `out`. Running it again resumes.

    `holdout` is a share or a number of pairs, and `test` other data to test on. `outcome_only` also trains a judge
    with no audit. With `serve`, vLLM is started for the stages that need it, and stopped for training. `max_cost` caps
    all stages together.
    """
    config, folder, asked = config or load_config(), PipelineFolder(out), list(measures)
    setting = Setting(folder, Terminal(quiet), max_cost, gpus, config.vllm if serve else None)
    decoding = {"max_tokens": max_tokens, "grammar": grammar}
    _check_early(setting, config, limit, asked, decoding)
    parts = split_of(data, split, test, holdout, limit, config)
    if "checklist" in asked and not parts.has_checklists(config):
        raise InputError("measure: no pair of the test has a checklist")
    scope, labels = Scope(exhaustive=exhaustive, sample_more=sample_more), labels and rereadable(labels)
    order = Order(parts, scope, limit, labels, budget, outcome_only, skip_check, keep_going)
    base = _trainable(anchored(base or config.train.base), config, setting)

    config = build_stages(setting, order, config, asks=max_cost is None and not yes)

    trained = {"DeCert": (folder, folder.judge)} | (
        {"outcome-only": (folder.outcome_only, folder.outcome_only_judge)} if outcome_only else {}
    )
    judges = {}
    for name, (source, judge) in trained.items():
        # Under `serve`, in a process of its own, so that vLLM gets all of the memory back.
        judges[name] = train(
            source.path, judge.path, config, base=base, gpus=gpus or (1 if serve else None), quiet=quiet
        )
        setting.terminal.say(describe_judge(judges[name], judge.path))
        gc.collect()

    tested = {"SFT-only": folder.judge.sft, **{name: judge for name, (_, judge) in reversed(trained.items())}}
    report = _evaluated(setting, parts, base, tested, config, {**decoding, "measures": asked}, yes)
    return PipelineSummary(run=folder.read_summary(), judges=judges, evaluation=report)


def estimate_run(
    data: Data,
    out: str | PathLike[str] | None = None,
    config: Config | None = None,
    *,
    test: Data | None = None,
    holdout: float | None = None,
    limit: int | None = None,
    split: str | None = None,
    exhaustive: bool = False,
    sample_more: bool = False,
) -> Estimate:
    """What the build of this run would still cost. It makes no call."""
    config = config or load_config()
    parts = split_of(data, split, test, holdout, limit, config)
    scope: dict[str, Any] = {"exhaustive": exhaustive, "sample_more": sample_more, "limit": limit, "split": split}
    return estimate(parts.data, out, config, **scope, held_out=parts.held_out)


def _check_early(
    setting: Setting, config: Config, limit: int | None, measures: list[str], decoding: dict[str, Any]
) -> None:
    """What a late stage would refuse, before an early one is paid for."""
    check_cap(setting.max_cost)
    check_gpus(setting.gpus)
    check_limit(limit)
    with located("the decoding"):
        Decoding(**decoding)
    require_extra("train")
    if setting.vllm:
        vllm_program()
    else:
        require_extra("local")
    check_access(cast_of(config, roles_for(measures_named(measures))))
    setting.folder.refuse_foreign_files()


def _trainable(base: str, config: Config, setting: Setting) -> str:
    from decert.programs.local.models import require_devices
    from decert.training.readiness import require_trainable

    require_devices(gpus := setting.gpus or 1)
    require_trainable(config.train.model_copy(update={"base": base}), gpus, setting.terminal)
    return base


def _evaluated(
    setting: Setting,
    parts: Split,
    base: str,
    trained: Mapping[str, JudgeFolder],
    config: Config,
    options: dict[str, Any],
    yes: bool,
) -> EvalReport:
    folder, stage = setting.folder, setting.folder.evaluation
    helpers = cast_of(config, roles_for(measures_named(options["measures"])))
    weights = {name: judge.weights for name, judge in trained.items()}
    recipe = digest(parts.test_fingerprint, weights, options, [each.model for _, each in helpers])
    if folder.recipe_of("eval") == recipe and (stage.path / "eval.json").exists():
        return read_record(stage.path / "eval.json", EvalReport)
    plans = [for_judges(list(trained.values()), config.vllm.judge_port), *for_roles(helpers)] if setting.vllm else []
    judges = {
        "base": f"{'hosted_vllm' if plans else 'local'}/{base}",
        **{name: judge.path for name, judge in trained.items()},
    }
    # The base must not inherit how it sampled, and the auditors' hosts have had this text in the build.
    config = config.varied(judges=[each.model_copy(update={"extra_body": {}}) for each in config.judges])
    with setting.serving(plans):
        report = evaluate(
            parts.test_data(folder.held_out, config),
            judges,
            stage.path,
            config.with_defaults_accepted(),
            **options,
            limit=parts.test_limit,
            api_base=plans[0].address if plans else None,
            max_cost=setting.cap_for(stage),
            yes=yes,
            quiet=setting.terminal.quiet,
        )
    if report.complete:
        folder.finish("eval", recipe)
    return report
