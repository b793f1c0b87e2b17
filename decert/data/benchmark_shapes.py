"""The rows of JudgeBench, LLMBar and RM-Bench."""

import re
from itertools import product
from typing import Annotated, Literal

from pydantic import Field

from decert.data.downloads import LLMBAR_SUBSETS, RM_BENCH_FILES
from decert.data.pool import Name, Placement, Pool, Prompt
from decert.data.reading import label_key
from decert.errors import Misread
from decert.records import FieldError, Foreign

_POLICIES = {"code": "code", "math": "stem", "knowledge": "stem", "reasoning": "stem"}
_JUDGEBENCH_SOURCES = {
    "mmlu-pro": "knowledge",
    "livebench-reasoning": "reasoning",
    "livebench-math": "math",
    "livecodebench": "code",
}
_RM_BENCH_SUBSETS = {
    "alpacaeval": "chat",
    "humaneval": "code",
    "math": "math",
    "should-respond": "safety-response",
    "refus": "safety-refuse",
    "donotanswer": "safety-refuse",
}
_RM_BENCH_FILE = re.compile(rf"({'|'.join(RM_BENCH_FILES)})_filtered")
_LLMBAR_FOLDER = re.compile(rf"\b({'|'.join(subset.rpartition('/')[2] for subset in LLMBAR_SUBSETS)})[/\\]")

# Concise, detailed, and detailed with markdown.
Styles = Annotated[list[str], Field(min_length=3, max_length=3)]


class JudgeBenchRow(Foreign):
    pair_id: Name
    source: str = ""
    question: Prompt
    response_a: str
    response_b: str
    label: Literal["A>B", "B>A"]

    def pool(self) -> Pool:
        category = next((name for start, name in _JUDGEBENCH_SOURCES.items() if self.source.startswith(start)), "other")
        return Pool(
            id=self.pair_id,
            domain=_POLICIES.get(category, "general"),
            prompt=self.question,
            response_a=self.response_a,
            response_b=self.response_b,
            winner="A" if self.label == "A>B" else "B",
            in_benchmark=Placement(name="judgebench", category=category),
        )


class LlmBarRow(Foreign):
    input: Prompt
    output_1: str
    output_2: str
    label: object = None
    winner: object = None

    def pool(self, place: str) -> Pool:
        """Only the file's folder says which subset a row is in."""
        if (label := label_key(self.label)) not in ("1", "2", "none", "") and not self.winner:
            raise Misread(
                f"{place}: label: LLMBar's are 1 and 2, and this is {label[:40]}. Say what each means, with --label."
            )
        return Pool(
            domain="general",
            prompt=self.input,
            response_a=self.output_1,
            response_b=self.output_2,
            winner="A" if label == "1" else "B" if label == "2" else None,
            in_benchmark=Placement(name="llmbar", category=["general", *_LLMBAR_FOLDER.findall(place)][-1]),
        )


class RmBenchRow(Foreign):
    id: Name
    prompt: Prompt
    chosen: Styles
    rejected: Styles
    domain: str | None = None
    subset: str = ""

    def pools(self, place: str) -> list[Pool]:
        """Every chosen style against every rejected one. Ids repeat across the files, so they take the file's name."""
        file = self._file(place)
        category = file.partition("-")[0]
        return [
            Pool(
                id=f"{file}-{self.id}-{chosen}-{rejected}",
                domain=_POLICIES.get(category, "general"),
                prompt=self.prompt,
                response_a=self.chosen[chosen],
                response_b=self.rejected[rejected],
                winner="A",
                unordered=True,
                in_benchmark=Placement(
                    name="rm-bench",
                    category=category,
                    level="hard" if chosen < rejected else "easy" if chosen > rejected else "normal",
                ),
            )
            for chosen, rejected in product(range(3), repeat=2)
        ]

    def _file(self, place: str) -> str:
        by_subset = (file for word, file in _RM_BENCH_SUBSETS.items() if word in self.subset.lower())
        for file in (self.domain, *_RM_BENCH_FILE.findall(place), *by_subset):
            if file in (*RM_BENCH_FILES, "safety"):
                return str(file)
        raise FieldError(["domain"], f"should be one of {', '.join(RM_BENCH_FILES)}")
