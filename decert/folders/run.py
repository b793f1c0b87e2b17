"""A run folder."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import ClassVar

from pydantic_core import from_json

from decert.errors import InputError
from decert.folders.call_store import CallStore
from decert.folders.files import Draft, sha256_of
from decert.folders.summary import RunSummary, Written
from decert.folders.workshop import Workshop
from decert.stored import read_record
from decert.terminal import Terminal


class PoolFolder(Workshop, ABC):
    """What a build and an audit share. `files` are replaced together, with the summary."""

    kind: ClassVar[str]
    files: tuple[Path, ...]

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        self.batches = self.path / "batches"
        self.summary = self.path / "summary.json"
        self.pools = self.path / "pools.jsonl"
        self.scores = self.path / "scores.jsonl"

    @abstractmethod
    def read_summary(self) -> Written: ...

    @contextmanager
    def opened(self) -> Iterator[CallStore]:
        if self.summary.exists():
            self.read_summary()
        elif not self.calls.exists() and (theirs := [path.name for path in self.files if path.exists()]):
            raise InputError(f"{self.path}: is no run folder, and its {theirs[0]} would be replaced. Choose another.")
        with super().opened() as store:
            yield store

    def is_source(self, data: object) -> bool:
        sources = (self.pools.resolve(), self.path.resolve())
        return isinstance(data, str | PathLike) and Path(data).expanduser().resolve() in sources

    def require_own_kind(self) -> None:
        if not self.summary.is_file():
            raise InputError(
                f"{self.path}: holds no finished {self.kind} (summary.json is missing). Run `decert {self.kind}`."
            )
        with suppress(ValueError, AttributeError):  # reading it says what else is wrong
            if (found := from_json(self.summary.read_bytes()).get("kind", "build")) != self.kind:
                raise InputError(f"{self.path}: is the folder of `decert {found}`, and not of `decert {self.kind}`")

    @contextmanager
    def drafting(self) -> Iterator["RunDraft"]:
        with ExitStack() as stack:
            yield RunDraft(
                self, {path: stack.enter_context(closing(Draft(path))) for path in (*self.files, self.summary)}
            )


class RunFolder(PoolFolder):
    kind = "build"

    def __init__(self, path: str | PathLike[str]) -> None:
        super().__init__(path)
        self.sft = self.path / "sft.jsonl"
        self.dpo = self.path / "dpo.jsonl"
        self.files = (self.pools, self.scores, self.sft, self.dpo, self.report)

    def read_summary(self) -> RunSummary:
        self.require_own_kind()
        return read_record(self.summary, RunSummary)


class RunDraft:
    """The old files stay until all the new ones are whole."""

    def __init__(self, folder: PoolFolder, drafts: Mapping[Path, Draft]) -> None:
        self.folder, self._drafts = folder, drafts

    def add(self, file: Path, line: str) -> None:
        self._drafts[file].add(line)

    def digest_of(self, file: Path) -> str:
        """Nothing more can be added to it."""
        self._drafts[file].finish()
        return sha256_of(self._drafts[file].path)

    def publish(self, summary: Written, report: str, terminal: Terminal) -> None:
        folder = self.folder
        self.add(folder.report, report)
        self.add(folder.summary, summary.model_dump_json(indent=2))
        for draft in self._drafts.values():
            draft.finish()
        earlier = folder.read_summary().editable if folder.summary.exists() else {}
        for name, new in summary.editable.items():
            if (file := folder.path / name).exists() and (found := sha256_of(file)) not in (new, earlier.get(name)):
                copy = shutil.copyfile(file, file.with_stem(f"{file.stem}.edited-{found[:8]}"))
                terminal.say(f"{file} was edited since the last {folder.kind}. A copy of it is kept as {copy.name}.")
        for draft in self._drafts.values():
            draft.publish()
