"""Audits one judgment at a time, from Python."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

from decert.auditing.dossier import Dossier
from decert.auditing.findings import findings
from decert.config.loading import load_config
from decert.config.settings import AUDITORS, Config
from decert.data.mapping import mapped
from decert.data.pool import Conversation
from decert.data.reader import Row
from decert.data.recorded import judgments_in
from decert.data.shapes import to_pool
from decert.errors import CallFailed, NotAsked
from decert.programs.auditing.inquiry import Inquiry
from decert.programs.gateway.cast import cast_of
from decert.programs.gateway.line import Line, OnALine
from decert.records import located
from decert.report.finding import Finding
from decert.terminal import Terminal


class Auditor(OnALine):
    """Keeps its models and its replies between calls. `store` is a folder that keeps the replies between runs."""

    def __init__(
        self,
        config: Config | None = None,
        *,
        store: str | PathLike[str] | None = None,
        max_cost: float | None = None,
        quiet: bool = False,
    ) -> None:
        self.config = config or load_config()
        self._line = Line(cast_of(self.config, ["extractor", *AUDITORS]), store, max_cost, Terminal(quiet))

    def __call__(
        self, prompt: Conversation, response_a: str, response_b: str, rationale: str, **fields: Any
    ) -> Finding:
        """`fields` may be verdict, winner, domain, reference and issues. It raises if a call fails."""
        if unknown := fields.keys() - {"verdict", "winner", "domain", "reference", "issues"}:
            raise TypeError(f"unexpected argument {min(unknown)!r}")
        source = {"prompt": prompt, "response_a": response_a, "response_b": response_b, "rationale": rationale}
        with located("the judgment"):
            row = mapped(source | fields, self.config.data.model_copy(update={"columns": {}}))
            judgments = judgments_in(Row("", pool := to_pool(row), row))
            dossier = Dossier(pool.model_copy(update={"judgments": judgments}), self.config)
        gateway = self._line.gateway()
        [found] = findings(gateway.run(Inquiry(self.config, gateway).complete(dossier)))
        if found.status in ("failed", "skipped"):
            raise (CallFailed if found.status == "failed" else NotAsked)(found.reason)
        return Finding(**vars(found), pool=dossier.pool)


def audit_judgment(
    prompt: Conversation,
    response_a: str,
    response_b: str,
    rationale: str,
    config: Config | None = None,
    *,
    names: Sequence[str] | None = None,
    **fields: Any,
) -> Finding:
    """Audits one judgment, a certificate or prose. `names` are what it calls the two responses, and `fields` are as for
    an `Auditor`, which is quicker for many."""
    config = config or load_config()
    if names:
        with located("the judgment"):
            config = config.varied(data=type(config.data)(labels=config.data.labels, names=names))
    with Auditor(config) as auditor:
        return auditor(prompt, response_a, response_b, rationale, **fields)
