"""Audit an LLM judge's reasons, and train a judge whose reasons hold."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from decert.building.estimate import Estimate as Estimate
    from decert.certificate.form import Certificate as Certificate
    from decert.certificate.parser import Invalid as Invalid
    from decert.certificate.parser import parse_certificate as parse_certificate
    from decert.config.loading import load_config as load_config
    from decert.config.settings import Config as Config
    from decert.errors import DecertError as DecertError
    from decert.errors import InputError as InputError
    from decert.evaluation.auditors.report import CheckReport as CheckReport
    from decert.evaluation.judges.report import EvalReport as EvalReport
    from decert.folders.audit import AuditSummary as AuditSummary
    from decert.folders.judge import JudgeSummary as JudgeSummary
    from decert.folders.summary import RunSummary as RunSummary
    from decert.optimize.audit_metric import AuditMetric as AuditMetric
    from decert.optimize.report import OptimizeReport as OptimizeReport
    from decert.programs.auditing.auditor import Auditor as Auditor
    from decert.programs.auditing.auditor import audit_judgment as audit_judgment
    from decert.programs.judging.judge import Judge as Judge
    from decert.programs.judging.ruling import Ruling as Ruling
    from decert.report.finding import Finding as Finding
    from decert.training.rewards.certificate_reward import CertificateReward as CertificateReward
    from decert.training.rewards.judge_reward import JudgeReward as JudgeReward
    from decert.workflows.audit import audit as audit
    from decert.workflows.audit import estimate_audit as estimate_audit
    from decert.workflows.build import build as build
    from decert.workflows.check import check as check
    from decert.workflows.check import export_labels as export_labels
    from decert.workflows.demo import demo as demo
    from decert.workflows.estimate import estimate as estimate
    from decert.workflows.evaluate import estimate_evaluation as estimate_evaluation
    from decert.workflows.evaluate import evaluate as evaluate
    from decert.workflows.export import export as export
    from decert.workflows.init import init as init
    from decert.workflows.inspect import inspect as inspect
    from decert.workflows.judge import JudgingSummary as JudgingSummary
    from decert.workflows.judge import estimate_judging as estimate_judging
    from decert.workflows.judge import judge_file as judge_file
    from decert.workflows.optimize import optimize_prompt as optimize_prompt
    from decert.workflows.pipeline.run import PipelineSummary as PipelineSummary
    from decert.workflows.pipeline.run import estimate_run as estimate_run
    from decert.workflows.pipeline.run import run as run
    from decert.workflows.serve import serve as serve
    from decert.workflows.train import train as train

# Imported on first use, since DSPy and torch take seconds.
_HOMES = {
    "AuditMetric": "optimize.audit_metric",
    "AuditSummary": "folders.audit",
    "Auditor": "programs.auditing.auditor",
    "Certificate": "certificate.form",
    "CertificateReward": "training.rewards.certificate_reward",
    "CheckReport": "evaluation.auditors.report",
    "Config": "config.settings",
    "DecertError": "errors",
    "Estimate": "building.estimate",
    "EvalReport": "evaluation.judges.report",
    "Finding": "report.finding",
    "InputError": "errors",
    "Invalid": "certificate.parser",
    "Judge": "programs.judging.judge",
    "JudgeReward": "training.rewards.judge_reward",
    "JudgeSummary": "folders.judge",
    "JudgingSummary": "workflows.judge",
    "OptimizeReport": "optimize.report",
    "PipelineSummary": "workflows.pipeline.run",
    "Ruling": "programs.judging.ruling",
    "RunSummary": "folders.summary",
    "audit": "workflows.audit",
    "audit_judgment": "programs.auditing.auditor",
    "build": "workflows.build",
    "check": "workflows.check",
    "demo": "workflows.demo",
    "estimate": "workflows.estimate",
    "estimate_audit": "workflows.audit",
    "estimate_evaluation": "workflows.evaluate",
    "estimate_judging": "workflows.judge",
    "estimate_run": "workflows.pipeline.run",
    "evaluate": "workflows.evaluate",
    "export": "workflows.export",
    "export_labels": "workflows.check",
    "init": "workflows.init",
    "inspect": "workflows.inspect",
    "judge_file": "workflows.judge",
    "load_config": "config.loading",
    "optimize_prompt": "workflows.optimize",
    "parse_certificate": "certificate.parser",
    "run": "workflows.pipeline.run",
    "serve": "workflows.serve",
    "train": "workflows.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'decert' has no attribute {name!r}")
    return getattr(import_module(f"decert.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
