"""The public sets that can be named, and where each is fetched from. Each is pinned to a commit."""

import logging
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from decert.errors import InputError

HELPSTEER3 = "nvidia/HelpSteer3"
LLMBAR_SUBSETS = ("Natural", "Adversarial/Neighbor", "Adversarial/GPTInst", "Adversarial/GPTOut", "Adversarial/Manual")
RM_BENCH_FILES = ("chat", "code", "math", "safety-refuse", "safety-response")

_HELPSTEER3_REVISION = "f6d145777bcbde96137596340fab89793acd1031"
_RAW = "https://raw.githubusercontent.com"
_ATOMIC = "https://media.githubusercontent.com/media/QwenLM/RationaleRM/02a0975db011d3589ee328c3b0a4b13d015f55eb/data"
_JUDGEBENCH = f"{_RAW}/ScalerLab/JudgeBench/12a499c5c29f06940d259b49250fca627d2a0ee5/data/dataset=judgebench"
_LLMBAR = f"{_RAW}/princeton-nlp/LLMBar/caa7bee794bfed74baed038b99229fa3f0c4c511/Dataset/LLMBar"
_RM_BENCH = f"{_RAW}/THU-KEG/RM-Bench/73c52d7b27b361621361ec959ac6c0eb9bb7a689/data"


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
    "judgebench/gpt": Download(f"{_JUDGEBENCH},response_model=gpt-4o-2024-05-13.jsonl"),
    "judgebench/claude": Download(f"{_JUDGEBENCH},response_model=claude-3-5-sonnet-20240620.jsonl"),
    **{f"llmbar/{subset}/dataset": Download(f"{_LLMBAR}/{subset}/dataset.json") for subset in LLMBAR_SUBSETS},
    **{f"rm-bench/{name}_filtered": Download(f"{_RM_BENCH}/{name}_filtered.json") for name in RM_BENCH_FILES},
}

_LLMBAR_FILES = [name for name in DOWNLOADS if name.startswith("llmbar/")]
# The files of each split. The first split is the default.
_SPLITS = {
    "helpsteer3": {split: [f"preference/{split}.jsonl.gz"] for split in ("train", "validation")},
    "helpsteer3-atomic": {"train": ["helpsteer3-atomic"], "test": ["helpsteer3-atomic-test"]},
    "judgebench": {"gpt": ["judgebench/gpt"], "claude": ["judgebench/claude"]},
    "llmbar": {"all": _LLMBAR_FILES, "natural": _LLMBAR_FILES[:1], "adversarial": _LLMBAR_FILES[1:]},
    "rm-bench": {"all": [name for name in DOWNLOADS if name.startswith("rm-bench/")]},
}
_ALIASES = {
    HELPSTEER3.lower(): "helpsteer3",
    "scalerlab/judgebench": "judgebench",
    "princeton-nlp/llmbar": "llmbar",
    "thu-keg/rm-bench": "rm-bench",
    "rmbench": "rm-bench",
}
PAIR_SETS = tuple(_SPLITS)
TEST_SPLITS = {"helpsteer3": "validation", "helpsteer3-atomic": "test"}


def pair_set_named(data: object) -> str | None:
    """A file or folder of that name comes first."""
    if not isinstance(data, str) or Path(data).exists():
        return None
    name = _ALIASES.get(data.lower(), data.lower())
    return name if name in _SPLITS else None


def files_of(name: str, split: str | None) -> list[tuple[str, Path]]:
    """Each with the name by which messages call it."""
    splits = _SPLITS[name]
    if (split := split or next(iter(splits))) not in splits:
        raise InputError(f"{name} has the splits {' and '.join(splits)}, and no {split!r}")
    if name == "helpsteer3":
        return [(HELPSTEER3, _from_helpsteer3(file)) for file in splits[split]]
    return [(file, fetched(file)) for file in splits[split]]


def fetched(name: str) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url, sha256 = DOWNLOADS[name]
    try:
        return Path(pooch.retrieve(url, sha256, path=user_cache_path("decert") / "data"))
    except (OSError, ValueError) as error:
        raise InputError(f"{name} could not be fetched from {url}: {error}") from None


def _from_helpsteer3(file: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HELPSTEER3, file, repo_type="dataset", revision=_HELPSTEER3_REVISION))
    except Exception as error:  # the Hub's client passes on the errors of whichever HTTP library it uses
        raise InputError(f"{HELPSTEER3} could not be fetched from the Hub: {error}") from None
