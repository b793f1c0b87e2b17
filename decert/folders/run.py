"""A run folder."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path

from decert.data.pool import Pool
from decert.errors import InputError
from decert.folders.call_store import CallStore
from decert.folders.files import holding, read_record, replacing, sha256_of
from decert.folders.rows import DpoRow, ScoreRow, SftRow
from decert.folders.summary import RunSummary
from decert.terminal import Terminal

DataRow = Pool | ScoreRow | SftRow | DpoRow


class RunFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.calls = self.path / "calls.sqlite"
        self.summary = self.path / "summary.json"
        self.pools = self.path / "pools.jsonl"
        self.scores = self.path / "scores.jsonl"
        self.sft = self.path / "sft.jsonl"
        self.dpo = self.path / "dpo.jsonl"
        self._files = {Pool: self.pools, ScoreRow: self.scores, SftRow: self.sft, DpoRow: self.dpo}

    @contextmanager
    def opened(self) -> Iterator[CallStore]:
        if self.summary.exists():
            self.read_summary()
        elif not self.calls.exists() and (theirs := [path.name for path in self._files.values() if path.exists()]):
            raise InputError(f"{self.path}: is no run folder, and its {theirs[0]} would be replaced. Choose another.")
        with holding(self.path), closing(CallStore(self.calls)) as store:
            yield store

    def is_source(self, data: object) -> bool:
        return isinstance(data, str | PathLike) and Path(data).expanduser().resolve() == self.pools.resolve()

    def read_summary(self) -> RunSummary:
        if not self.summary.is_file():
            raise InputError(f"{self.path}: holds no finished build (summary.json is missing). Run `decert build`.")
        return read_record(self.summary, RunSummary)

    @contextmanager
    def writing(self, terminal: Terminal) -> Iterator[Callable[[DataRow], None]]:
        """Yields the function that adds a row to its file. The old files stay until the new ones are whole."""
        with ExitStack() as stack:
            files = {kind: stack.enter_context(replacing(path)) for kind, path in self._files.items()}

            def write(row: DataRow) -> None:
                files[type(row)].write((row.to_json() if isinstance(row, Pool) else row.model_dump_json()) + "\n")

            yield write
            for file in files.values():
                file.flush()  # a full disk shows here, before any file is replaced
            self._keep_edits(terminal)

    def _keep_edits(self, terminal: Terminal) -> None:
        if not self.pools.exists():
            return
        found = sha256_of(self.pools)
        if not self.summary.exists() or found != self.read_summary().pools_sha256:
            copy = shutil.copyfile(self.pools, self.path / f"pools.edited-{found[:8]}.jsonl")
            terminal.say(f"{self.pools} was edited since the last build. A copy of it is kept as {copy.name}.")
