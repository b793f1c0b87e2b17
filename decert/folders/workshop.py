"""A folder that keeps the replies of one command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from decert.errors import needing_space
from decert.folders.call_store import CallStore
from decert.folders.files import holding


class Workshop:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.calls = self.path / "calls.sqlite"
        self.report = self.path / "report.html"

    @classmethod
    def beside(cls, file: Path) -> "Workshop":
        return Workshop(file.with_name(f"{file.name}.calls"))

    @contextmanager
    def opened(self) -> Iterator[CallStore]:
        with needing_space(self.path), holding(self.path), closing(CallStore(self.calls)) as store:
            yield store
