"""The batches that a run has sent and not yet collected, one file each."""

from collections.abc import Iterator
from pathlib import Path

from decert.config.roles import Price
from decert.folders.call_store import Asked
from decert.folders.files import write_record
from decert.folders.summary import RUN_FORMAT
from decert.records import Record, digest
from decert.stored import read_record


class SentBatch(Record):
    """It is written before the batch is created, with no `batch_id`, so that no batch can exist unrecorded.
    `requests` are by their `custom_id`."""

    format_version: int = RUN_FORMAT
    batch_id: str | None = None
    file_id: str
    uploaded_at: int
    model: str
    address: str | None
    price: Price | None
    requests: dict[str, Asked]


class BatchFolder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __iter__(self) -> Iterator[SentBatch]:
        return (read_record(path, SentBatch) for path in sorted(self._path.glob("*.json")))

    def path_of(self, sent: SentBatch) -> Path:
        return self._path / f"{digest(sent.address, sent.file_id)[:12]}.json"

    def write(self, sent: SentBatch) -> None:
        self._path.mkdir(exist_ok=True)
        write_record(self.path_of(sent), sent)

    def remove(self, sent: SentBatch) -> None:
        self.path_of(sent).unlink()
