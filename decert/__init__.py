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
    from decert.evaluation.report import CheckReport as CheckReport
    from decert.folders.judge import JudgeSummary as JudgeSummary
    from decert.folders.summary import RunSummary as RunSummary
    from decert.optimize.report import OptimizeReport as OptimizeReport
    from decert.workflows.build import build as build
    from decert.workflows.check import check as check
    from decert.workflows.check import export_labels as export_labels
    from decert.workflows.demo import demo as demo
    from decert.workflows.estimate import estimate as estimate
    from decert.workflows.init import init as init
    from decert.workflows.inspect import inspect as inspect
    from decert.workflows.optimize import optimize_prompt as optimize_prompt
    from decert.workflows.train import train as train

# Imported on first use, since DSPy and torch take seconds.
_HOMES = {
    "Certificate": "certificate.form",
    "CheckReport": "evaluation.report",
    "Config": "config.settings",
    "DecertError": "errors",
    "Estimate": "building.estimate",
    "InputError": "errors",
    "Invalid": "certificate.parser",
    "JudgeSummary": "folders.judge",
    "OptimizeReport": "optimize.report",
    "RunSummary": "folders.summary",
    "build": "workflows.build",
    "check": "workflows.check",
    "demo": "workflows.demo",
    "estimate": "workflows.estimate",
    "export_labels": "workflows.check",
    "init": "workflows.init",
    "inspect": "workflows.inspect",
    "load_config": "config.loading",
    "optimize_prompt": "workflows.optimize",
    "parse_certificate": "certificate.parser",
    "train": "workflows.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'decert' has no attribute {name!r}")
    return getattr(import_module(f"decert.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
