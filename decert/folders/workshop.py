"""A folder that keeps the replies of a build, a check or an optimisation."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

from decert.folders.call_store import CallStore
from decert.folders.files import holding, needing_space


class Workshop:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.calls = self.path / "calls.sqlite"

    @contextmanager
    def opened(self) -> Iterator[CallStore]:
        with needing_space(self.path), holding(self.path), closing(CallStore(self.calls)) as store:
            yield store
