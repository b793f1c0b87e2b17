"""A run folder."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path

from decert.data.pool import Pool
from decert.errors import InputError
from decert.folders.call_store import CallStore
from decert.folders.files import Draft, sha256_of
from decert.folders.rows import DpoRow, ScoreRow, SftRow
from decert.folders.summary import RunSummary
from decert.folders.workshop import Workshop
from decert.stored import read_record
from decert.terminal import Terminal

DataRow = Pool | ScoreRow | SftRow | DpoRow


class RunFolder(Workshop):
    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        self.batches = self.path / "batches"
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
        with super().opened() as store:
            yield store

    def is_source(self, data: object) -> bool:
        return isinstance(data, str | PathLike) and Path(data).expanduser().resolve() == self.pools.resolve()

    def read_summary(self) -> RunSummary:
        if not self.summary.is_file():
            raise InputError(f"{self.path}: holds no finished build (summary.json is missing). Run `decert build`.")
        return read_record(self.summary, RunSummary)

    @contextmanager
    def drafting(self) -> Iterator["RunDraft"]:
        with ExitStack() as stack:
            files = {**self._files, RunSummary: self.summary}
            yield RunDraft(self, {kind: stack.enter_context(closing(Draft(path))) for kind, path in files.items()})


class RunDraft:
    """The files of a build. The old ones stay until all the new ones are whole."""

    def __init__(self, folder: RunFolder, drafts: Mapping[type, Draft]) -> None:
        self._folder, self._drafts = folder, drafts

    def add(self, row: DataRow) -> None:
        self._drafts[type(row)].add(row.to_json() if isinstance(row, Pool) else row.model_dump_json())

    def finish_rows(self) -> str:
        """Gives the digest of the pools, for the summary."""
        for kind, draft in self._drafts.items():
            if kind is not RunSummary:
                draft.finish()
        return sha256_of(self._drafts[Pool].path)

    def publish(self, summary: RunSummary, terminal: Terminal) -> None:
        self._drafts[RunSummary].add(summary.model_dump_json(indent=2))
        self._drafts[RunSummary].finish()
        self._keep_edits(summary, terminal)
        for draft in self._drafts.values():
            draft.publish()

    def _keep_edits(self, new: RunSummary, terminal: Terminal) -> None:
        folder = self._folder
        if not folder.pools.exists() or (found := sha256_of(folder.pools)) == new.pools_sha256:
            return
        if not folder.summary.exists() or found != folder.read_summary().pools_sha256:
            copy = shutil.copyfile(folder.pools, folder.path / f"pools.edited-{found[:8]}.jsonl")
            terminal.say(f"{folder.pools} was edited since the last build. A copy of it is kept as {copy.name}.")
