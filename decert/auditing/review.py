"""review.csv: every judgment, the worst first."""

import csv
from collections.abc import Iterator
from io import StringIO
from typing import get_args

from decert.certificate.scores import SCORES
from decert.folders.rows import AuditRow, Flag
from decert.spreadsheet import guarded

_COLUMNS = ("id", "flag", "sentence", "other_flags", "verdict", "winner", "model", "judgment", "swapped", *SCORES)
_RANKS = {name: rank for rank, name in enumerate((*get_args(Flag), "not_audited", "ok"))}
_LONGEST_SENTENCE = 2000


class Review:
    def __init__(self) -> None:
        self._lines: list[tuple[tuple[float, ...], str]] = []

    def add(self, row: AuditRow) -> None:
        names = [*row.flags, *(["not_audited"] if row.status in ("failed", "skipped") else [])] or ["ok"]
        sentence = " ".join((row.sentence or row.reason or "").split())[:_LONGEST_SENTENCE]
        scores = (None if (value := getattr(row, name)) is None else round(value, 3) for name in SCORES)
        cells = (row.id, names[0], sentence, " ".join(names[1:]), row.verdict, row.winner, row.model, row.judgment)
        rank = _RANKS[names[0]], -len(row.flags), 1 if row.quality is None else row.quality, len(self._lines)
        self._lines.append((rank, _line(*cells, "yes" if row.swapped else "no", *scores)))

    def lines(self) -> Iterator[str]:
        yield "\ufeff" + _line(*_COLUMNS)  # by this mark Excel knows UTF-8
        yield from (line for _, line in sorted(self._lines))


def _line(*cells: object) -> str:
    csv.writer(line := StringIO()).writerow(map(guarded, cells))
    return line.getvalue().removesuffix("\r\n")
