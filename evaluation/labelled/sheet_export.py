"""A run's audited rows as a sheet, for a person to correct."""

import csv
import heapq
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic_core import to_json

from decert.certificate.form import Certificate
from decert.certificate.labels import NEARER_TO_ONE, Issue, Match, nearest_word
from decert.certificate.parser import Invalid
from decert.data.pool import Judgment, Pool, Stamp
from decert.data.reader import Row
from decert.data.stamps import is_a_persons, stamp, stamped
from decert.errors import InputError
from decert.evaluation.labelled.own import PolicyOf, certificates_of
from decert.records import digest, located
from decert.signatures.quoting import claim_text
from decert.spreadsheet import LONGEST_CELL, guarded

COLUMNS = (
    "pair",
    "item",
    "judgment",
    "number",
    "text",
    "criterion",
    "label",
    "importance",
    "matches",
    "checked",
    "data",
)
NO_MATCH = "none"

Line = dict[str, object]


def write_sheet(rows: Iterable[Row], count: int, policy_of: PolicyOf, seed: int, path: Path) -> int:
    """Gives the number of pairs written. An existing file, which may hold a person's work, is never replaced."""
    audited = (
        (digest(seed, pool.id), _checked_lines(place, pool, policy_of)) for place, pool, _ in rows if pool.issues
    )
    fitting = (
        each for each in audited if all(len(str(cell)) < LONGEST_CELL for line in each[1] for cell in line.values())
    )
    if not (drawn := heapq.nsmallest(count, fitting, key=lambda each: each[0])):
        raise InputError("There is no audited row that fits a spreadsheet's cells, so there is nothing to export.")
    try:
        with path.open("x", encoding="utf-8-sig", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            for number, (_, lines) in enumerate(drawn, start=1):
                writer.writerows(
                    {"pair": number, **{key: guarded(cell) for key, cell in line.items()}} for line in lines
                )
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return len(drawn)


def wording_of(issues: Iterable[Issue]) -> list[object]:
    """What must change before a model's issues count as a person's. A new importance is not enough."""
    return [(" ".join(issue.issue.split()), issue.criterion, issue.favors) for issue in issues]


def _checked_lines(place: str, pool: Pool, policy_of: PolicyOf) -> list[Line]:
    with located(place):
        return list(_lines(pool, certificates_of(pool, policy_of(pool.domain))))


def _lines(pool: Pool, certificates: Sequence[Certificate | Invalid]) -> Iterator[Line]:
    """`text` is for the eye. What must come back exactly stands in `data`, as JSON, which no spreadsheet rewrites."""
    issues = pool.issues or []
    facts = {
        **pool.model_dump(include={"id", "domain", "group"}),
        "issues_by": _stamp(pool.issues, pool.issues_by, wording_of(issues)),
        "audited_by": sorted({made_by.model for _, made_by in stamped(pool)}),
    }
    yield {"item": "pair", "text": pool.id, "label": pool.winner, "data": _json(facts)}
    conversation = "\n\n".join(f"{turn.role}: {turn.content}" for turn in pool.prompt)
    yield {"item": "prompt", "text": conversation, "data": _json({"prompt": pool.prompt})}
    for name, key in (("reference", "reference"), ("response A", "response_a"), ("response B", "response_b")):
        if (text := getattr(pool, key)) is not None:
            yield {"item": name, "text": text, "data": _json({key: text})}
    for number, issue in enumerate(issues, start=1):
        cells = {"text": issue.issue, "criterion": issue.criterion, "importance": f"{issue.importance:g}"}
        yield {"item": "issue", "number": number, "label": issue.favors, **cells}
    for number, (judgment, certificate) in enumerate(zip(pool.judgments or [], certificates, strict=True), start=1):
        if isinstance(certificate, Certificate) and (judgment.support, judgment.matches) != (None, None):
            yield from ({**line, "judgment": number} for line in _judgment_lines(judgment, certificate))


def _judgment_lines(judgment: Judgment, certificate: Certificate) -> Iterator[Line]:
    support = [nearest_word(label) for label in judgment.support or []]
    matches = [
        _in_words(match) for match in sorted(judgment.matches or [], key=lambda m: (m.claim, m.issue)) if match.value
    ]
    facts = {
        "issues": sorted({match.issue for match in matches}),
        "support_by": _stamp(judgment.support, judgment.support_by, support),
        "matches_by": _stamp(judgment.matches, judgment.matches_by, matches),
    }
    yield {
        "item": "judgment",
        "text": f"Picks {certificate.verdict}",
        "data": _json({"text": certificate.render(), **facts}),
    }
    for number, claim in enumerate(certificate.claims, start=1):
        met = ", ".join(f"{match.issue} {match.match}" for match in matches if match.claim == number)
        yield {
            "item": "claim",
            "number": number,
            "text": claim_text(claim),
            "criterion": claim.criterion,
            "label": support[number - 1] if support else "",
            "matches": "" if judgment.matches is None else met or NO_MATCH,
        }


def _stamp(labels: Sequence[object] | None, made_by: Stamp | None, written: Sequence[object]) -> Stamp | None:
    """Marks a model's labels as they are written here, so that a correction can be told from them."""
    return None if made_by is None or is_a_persons(labels, made_by) else stamp(made_by.model, made_by.content, written)


def _in_words(match: Match) -> Match:
    return match.model_copy(update={"match": "full" if match.value >= NEARER_TO_ONE else "partial"})


def _json(content: object) -> str:
    return to_json(content, exclude_none=True).decode()
