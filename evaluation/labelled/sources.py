"""The public sets that can be named, and where each is fetched from. Each is pinned to a commit."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from platformdirs import user_cache_path

from decert.data.source import HELPSTEER3, json_lines, source_rows
from decert.data.tables import array_rows, csv_rows
from decert.errors import InputError

NAMES = ("haluquestqa", "helpsteer3", "helpsteer3-atomic", "metacritique")

_RAW = "https://raw.githubusercontent.com"
_ATOMIC = "https://media.githubusercontent.com/media/QwenLM/RationaleRM/02a0975db011d3589ee328c3b0a4b13d015f55eb/data"


class Download(NamedTuple):
    url: str
    sha256: str | None = None


DOWNLOADS = {
    "haluquestqa": Download(
        f"{_RAW}/UKPLab/arxiv2024-lfqa-hallucination/f987639005f97daea3574635bcada3b058f1f116/src/data/complete_data.csv"
    ),
    "metacritique": Download(
        f"{_RAW}/GAIR-NLP/MetaCritique/5912a3c6b17903482cd8295cd9bc58dfe93925d7/data/annotation_data.json"
    ),
    "helpsteer3-atomic": Download(
        f"{_ATOMIC}/helpsteer3_human_checklist.jsonl",
        "354ba021ed5a4e8433e4f5bd6e3761769486573b9142cc568918bd1357445127",
    ),
    "helpsteer3-atomic-test": Download(
        f"{_ATOMIC}/helpsteer3_test_1000.jsonl", "c83643ebb5c50ad1d2e606bb8e4c17ae7bfd3aa07b6db559dca5b1448e73c72f"
    ),
}


def named_rows(name: str) -> Iterator[tuple[str, Any]]:
    return source_rows(HELPSTEER3) if name == "helpsteer3" else file_rows(_fetched(name))


def benchmark_rows(name: str) -> Iterator[tuple[str, Any]]:
    """HelpSteer3-Atomic's test rows are the paper's rationale benchmark, so no prompt may be tuned on their prompts."""
    return named_rows("helpsteer3-atomic-test") if name.startswith("helpsteer3") else iter(())


def file_rows(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in (".csv", ".tsv"):
        return csv_rows(path)
    return array_rows(path) if path.suffix.lower() == ".json" else json_lines(path)


def _fetched(name: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url, sha256 = DOWNLOADS[name]
    try:
        return Path(pooch.retrieve(url, sha256, path=user_cache_path("decert") / "data"))
    except (OSError, ValueError) as error:
        raise InputError(f"{name} could not be fetched from {url}: {error}") from None
