"""Every reply as it arrived, in SQLite. Nothing is ever changed or deleted."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from decert.calls import Completion, Reply
from decert.errors import DecertError
from decert.folders.files import require_format
from decert.folders.summary import RUN_FORMAT, Usage

# `problem` is null for a good reply. Only those are ever reused.
_SCHEMA = f"""
BEGIN;
CREATE TABLE calls (
    id INTEGER PRIMARY KEY, time TEXT DEFAULT CURRENT_TIMESTAMP, role TEXT, model TEXT, parameters TEXT,
    input_tokens INTEGER, output_tokens INTEGER, usd REAL
);
CREATE TABLE replies (
    call INTEGER REFERENCES calls, key TEXT, sample INTEGER, text TEXT, finish_reason TEXT, problem TEXT
);
CREATE INDEX replies_by_key ON replies (key);
PRAGMA user_version = {RUN_FORMAT};
COMMIT;
"""


class CallStore:
    def __init__(self, path: Path) -> None:
        try:
            # Opened and closed by the caller's thread, and used in between by the gateway's.
            self._database = sqlite3.connect(path, check_same_thread=False)
            # An exclusive WAL needs no shared memory, so it also works on network file systems.
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            )
            if version := self._one("PRAGMA user_version"):
                require_format(path, version, RUN_FORMAT)
            else:
                self._database.executescript(_SCHEMA)
            self._calls_before = self._one("SELECT coalesce(max(id), 0) FROM calls")
        except sqlite3.Error as error:
            raise DecertError(f"{path}: cannot be opened ({error})") from None
        self._path = path

    def good_replies(self, key: str) -> dict[int, Reply]:
        rows = self._database.execute(
            "SELECT sample, text, finish_reason FROM replies WHERE key = ? AND problem IS NULL ORDER BY call DESC",
            (key,),
        )
        return {sample: Reply(text, finish_reason) for sample, text, finish_reason in rows}

    def add(
        self,
        *,
        key: str,
        role: str,
        model: str,
        parameters: Mapping[str, Any],
        completion: Completion,
        samples: Sequence[int],
        problems: Sequence[str | None],
    ) -> None:
        replies = zip(samples, completion.replies, problems, strict=False)  # a server may give fewer than asked
        try:
            with self._database:
                call = self._database.execute(
                    "INSERT INTO calls (role, model, parameters, input_tokens, output_tokens, usd) "
                    "VALUES (?,?,?,?,?,?)",
                    (role, model, json.dumps(parameters), *completion[1:]),
                ).lastrowid
                self._database.executemany(
                    "INSERT INTO replies VALUES (?,?,?,?,?,?)",
                    [(call, key, sample, *reply, problem) for sample, reply, problem in replies],
                )
        except sqlite3.Error as error:
            raise DecertError(f"{self._path}: a reply could not be stored ({error})") from None

    def usage(self, *, to_date: bool = False) -> dict[str, Usage]:
        """By role, since the store was opened or `to_date`."""
        rows = self._database.execute(
            "SELECT role, count(*), sum(input_tokens), sum(output_tokens), "
            "CASE count(usd) WHEN count(*) THEN sum(usd) END FROM calls WHERE id > ? GROUP BY role ORDER BY role",
            (0 if to_date else self._calls_before,),
        )
        return {
            role: Usage(calls=calls, input_tokens=read, output_tokens=written, usd=usd)
            for role, calls, read, written, usd in rows
        }

    def close(self) -> None:
        self._database.close()

    def _one(self, query: str) -> int:
        return int(self._database.execute(query).fetchone()[0])
