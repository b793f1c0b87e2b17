"""Every reply as it arrived, in SQLite. None is ever changed or deleted."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from decert.calls import Completion, Reply, Token
from decert.errors import DecertError
from decert.folders.summary import RUN_FORMAT, Usage
from decert.stored import require_format

# The step to each format. `problem` says why a reply was refused on arrival, and such a reply is never used.
_FORMATS = (
    """
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, time TEXT DEFAULT CURRENT_TIMESTAMP, role TEXT, model TEXT, parameters TEXT,
        input_tokens INTEGER, output_tokens INTEGER, usd REAL
    );
    CREATE TABLE replies (
        call INTEGER REFERENCES calls, key TEXT, sample INTEGER, text TEXT, finish_reason TEXT, problem TEXT
    );
    CREATE INDEX replies_by_key ON replies (key);
    """,
    """
    ALTER TABLE calls ADD COLUMN cached_tokens INTEGER DEFAULT 0;
    ALTER TABLE replies ADD COLUMN reasoning TEXT;
    ALTER TABLE replies ADD COLUMN tokens TEXT;
    CREATE TABLE holds (id INTEGER PRIMARY KEY, usd REAL);
    CREATE TABLE stored_batches (id TEXT PRIMARY KEY);
    CREATE TABLE replicas (model TEXT, address TEXT, known_as TEXT, PRIMARY KEY (model, address));
    """,
)
_USAGE = (
    "count(*), total(input_tokens), total(output_tokens), CASE count(usd) WHEN count(*) THEN total(usd) END, "
    "total(cached_tokens)"
)


class Asked(NamedTuple):
    """What a call was for."""

    key: str
    role: str
    model: str
    parameters: Mapping[str, Any]
    samples: Sequence[int]


class CallStore:
    def __init__(self, path: Path | str) -> None:
        self._path = path
        try:
            # Opened and closed by the caller's thread, and used in between by the gateway's.
            self._database = sqlite3.connect(path, check_same_thread=False)
            # An exclusive WAL needs no shared memory, so it also works on network file systems.
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            )
            if found := self._one("PRAGMA user_version"):
                require_format(Path(path), found, RUN_FORMAT)
            for version, step in enumerate(_FORMATS[found:], start=found + 1):
                self._database.executescript(f"BEGIN; {step} PRAGMA user_version = {version}; COMMIT;")
            self._calls_before = self._one("SELECT coalesce(max(id), 0) FROM calls")
        except sqlite3.Error as error:
            raise DecertError(f"{path}: cannot be opened ({error})") from None

    def replies(self, key: str) -> list[tuple[int, Reply]]:
        """With their sample numbers, the oldest first."""
        rows = self._database.execute(
            "SELECT sample, text, finish_reason, reasoning, coalesce(tokens, '[]') FROM replies "
            "WHERE key = ? AND problem IS NULL ORDER BY call",
            (key,),
        )
        return [
            (sample, Reply(text, finish_reason, reasoning, tuple(map(Token._make, json.loads(tokens)))))
            for sample, text, finish_reason, reasoning, tokens in rows
        ]

    def add(self, asked: Asked, completion: Completion, problems: Sequence[str | None]) -> None:
        with self._transaction():
            self._insert(asked, completion, problems)

    def add_batch(self, batch_id: str, answers: Iterable[tuple[Asked, Completion]]) -> None:
        """All or nothing, and only once."""
        with self._transaction():
            if self._database.execute("INSERT OR IGNORE INTO stored_batches VALUES (?)", (batch_id,)).rowcount:
                for asked, completion in answers:
                    self._insert(asked, completion, ())
            self._database.commit()
            self._database.execute("PRAGMA wal_checkpoint")  # to the disk itself, since OpenAI's copy is deleted next

    def hold(self, usd: float) -> int | None:
        """Notes what a call may cost, before it is sent."""
        with self._transaction():
            return self._database.execute("INSERT INTO holds (usd) VALUES (?)", (usd,)).lastrowid

    def release(self, hold: int | None) -> None:
        with self._transaction():
            self._database.execute("DELETE FROM holds WHERE id = ?", (hold,))

    def known_as(self, model: str, addresses: Sequence[str | None]) -> str | None:
        """The address under which these replicas' replies are stored: the one that any of them had before, so that
        adding, removing or reordering replicas loses nothing."""
        known = dict(self._database.execute("SELECT address, known_as FROM replicas WHERE model = ?", (model,)))
        return min((known[address] for address in addresses if address in known), default=addresses[0])

    def note_replicas(self, model: str, addresses: Sequence[str | None]) -> None:
        known_as = self.known_as(model, addresses)
        with self._transaction():
            rows = [(model, address, known_as) for address in addresses if address]
            self._database.executemany("INSERT OR IGNORE INTO replicas VALUES (?,?,?)", rows)

    def usage(self, *, to_date: bool = False) -> dict[str, Usage]:
        """By role, since the store was opened or `to_date`."""
        rows = self._database.execute(
            f"SELECT role, {_USAGE} FROM calls WHERE id > ? GROUP BY role ORDER BY role",
            (0 if to_date else self._calls_before,),
        )
        return {role: _usage(figures) for role, *figures in rows}

    def usage_of(self, keys: Iterable[str]) -> Usage:
        """Of the calls that answered these requests, whenever they were made."""
        answering = "SELECT call FROM replies WHERE problem IS NULL AND key IN (SELECT value FROM json_each(?))"
        query = f"SELECT {_USAGE} FROM calls WHERE id IN ({answering})"
        return _usage(self._database.execute(query, (json.dumps(list(keys)),)).fetchone())

    def spent(self) -> float:
        """The dollars of every call that has a known price."""
        return float(self._one("SELECT total(usd) FROM calls"))

    def unanswered(self) -> float:
        """The dollars of the holds that were never released."""
        return float(self._one("SELECT total(usd) FROM holds"))

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._database:
                yield
        except sqlite3.Error as error:
            raise DecertError(
                f"{self._path}: cannot be written ({error}). If the disk is full, make room and run the same command."
            ) from None

    def _insert(self, asked: Asked, completion: Completion, problems: Sequence[str | None]) -> None:
        call = self._database.execute(
            "INSERT INTO calls (role, model, parameters, input_tokens, output_tokens, usd, cached_tokens) "
            "VALUES (?,?,?,?,?,?,?)",
            (asked.role, asked.model, json.dumps(asked.parameters), *completion[1:]),
        ).lastrowid
        # A server may give fewer replies than were asked.
        replies = zip(asked.samples, zip_longest(completion.replies, problems), strict=False)
        self._database.executemany(
            "INSERT INTO replies (call, key, sample, problem, text, finish_reason, reasoning, tokens) "
            "VALUES (?,?,?,?,?,?,?,?)",
            [
                (call, asked.key, sample, problem, *reply[:-1], json.dumps(reply.tokens) if reply.tokens else None)
                for sample, (reply, problem) in replies
            ],
        )

    def _one(self, query: str) -> Any:
        return self._database.execute(query).fetchone()[0]


def _usage(figures: Sequence[Any]) -> Usage:
    return Usage(**dict(zip(Usage.model_fields, figures, strict=True)))
