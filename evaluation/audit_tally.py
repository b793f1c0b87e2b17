"""Counts what an audit found, and how often a verdict under each flag is wrong."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, get_args

from decert.auditing.dossier import Dossier
from decert.building.skew import Leanings
from decert.certificate.form import turned
from decert.evaluation.intervals import figure_of, share
from decert.folders.audit import FlagRate
from decert.folders.rows import AuditRow, Flag
from decert.folders.summary import Failure


class AuditTally:
    def __init__(self, dropped: Counter[str]) -> None:
        self._rows, self._leanings = Counter(dropped), Leanings()
        self._statuses, self._forms, self._flags = Counter[str](), Counter[str](), Counter[str]()
        self._outcomes: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        self._failures: list[Failure] = []
        self._findings = Counter[str]()
        self.was_interrupted = False

    def add(self, dossier: Dossier, rows: Sequence[AuditRow]) -> None:
        pool, group = dossier.pool, dossier.pool.group_key()
        is_whole = all(row.status in ("scored", "invalid") for row in rows)
        self._rows["audited" if is_whole else "incomplete"] += 1
        self.was_interrupted |= dossier.interruption is not None
        for row, entry in zip(rows, dossier.entries, strict=True):
            self._statuses[row.status] += 1
            self._forms[row.form] += 1
            self._flags.update(row.flags)
            self._leanings.add_verdict(pool.lead, turned(row.verdict, pool.swapped), entry.judgment.swapped)
            if row.status == "failed":
                self._failures.append(Failure(id=row.id, reason=str(row.reason)))
            # One that was not audited in full may yet have a flag, so it is not counted as having none.
            finding = "flagged" if row.flags else "unflagged" if row.status == "scored" else "not_audited"
            self._findings[finding] += 1
            for name in () if row.right is None else (*row.flags, finding):
                self._outcomes[name][group]["right" if row.right else "wrong"] += 1

    def fields(self) -> dict[str, Any]:
        """Of the summary."""
        names = (name for name in (*get_args(Flag), "flagged", "unflagged") if name in self._outcomes)
        return {
            "complete": not self._rows["incomplete"],
            "rows": self._rows,
            "judgments": self._statuses,
            "forms": self._forms,
            "flagged": self._findings["flagged"],
            "not_audited": self._findings["not_audited"],
            "flags": {flag: self._flags[flag] for flag in get_args(Flag) if flag in self._flags},
            "error_rates": {name: self._rate(name) for name in names},
            "skew": self._leanings.skew(),
            "failures": self._failures,
        }

    def _rate(self, name: str) -> FlagRate:
        counted = [
            (group, {"wrong": each["wrong"], "right": each["right"]}) for group, each in self._outcomes[name].items()
        ]
        figure = figure_of(share("wrong", "right"), counted)
        assert figure
        wrong, right = (sum(each[side] for _, each in counted) for side in ("wrong", "right"))
        return FlagRate(judgments=wrong + right, wrong=wrong, error_rate=figure)
