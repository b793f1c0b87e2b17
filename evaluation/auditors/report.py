"""The result of a check."""

from collections.abc import Mapping

from decert.config.roles import RoleName
from decert.figure import Figure
from decert.folders.standings import Verdict
from decert.folders.summary import Failure, Usage
from decert.records import Record

CONFIGURED = "as configured"


class EndpointReport(Record):
    """`address` is None for a provider's own service."""

    role: RoleName
    model: str
    address: str | None
    answers: bool
    problems: list[str]


class RoleReport(Record):
    """One auditor under one setup. `usage` is that of all its calls, whether they were made now or stored."""

    role: RoleName
    setup: str
    auditor: str
    verdict: Verdict
    reason: str
    prompts: int
    figures: dict[str, Figure]
    usage: Usage
    failures: list[Failure]


class CheckReport(Record):
    """`selection` is by setup, and `perturbations` by edit and score. `usage` is what this run paid for. It `passed`
    if every call was answered, and every configured role is in order."""

    format_version: int = 1
    passed: bool
    data: str
    labelled_by: str
    rows: int
    left_out: Mapping[str, int]
    endpoints: list[EndpointReport]
    roles: list[RoleReport]
    selection: dict[str, Figure]
    perturbations: dict[str, dict[str, Figure]]
    failures: list[Failure]
    usage: dict[str, Usage]
