"""How each auditor fared in its largest check. It is kept for the user, and not for one run folder."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path

from decert.errors import InputError
from decert.folders.files import write_record
from decert.records import Record
from decert.stored import read_record

Verdict = Literal["pass", "weak", "fail"]


class Standing(Record):
    format_version: int = 1
    verdict: Verdict
    reason: str
    labelled_by: str
    prompts: int


def recall(auditor: str) -> Standing | None:
    """One that cannot be read is as good as none: the check runs again."""
    with suppress(OSError, InputError):
        return read_record(_path(auditor), Standing)
    return None


def remember(auditor: str, standing: Standing) -> None:
    if (earlier := recall(auditor)) and earlier.prompts > standing.prompts:
        return
    with suppress(OSError):  # a home folder may be read-only, and the run folder still has the replies
        _path(auditor).parent.mkdir(parents=True, exist_ok=True)
        write_record(_path(auditor), standing)


def _path(auditor: str) -> Path:
    return user_cache_path("decert") / "standings" / f"{auditor}.json"
