"""The content of a run folder's summary.json."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from decert.calls import ChatMessages
from decert.certificate.policy import Policy
from decert.folders.standings import Standing
from decert.records import Record

RUN_FORMAT = 2


class Failure(Record):
    id: str | None
    reason: str


class Usage(Record):
    """`usd` is None if any of the calls has no known price. `cached_tokens` are among the `input_tokens`."""

    calls: int
    input_tokens: int
    output_tokens: int
    usd: float | None
    cached_tokens: int = 0


class Counts(Record):
    """`rows` says where every source row went, and `labels` who made each kind of label."""

    source_rows: int
    rows: Mapping[str, int]
    domains: Mapping[str, int]
    judgments: Mapping[str, int]
    distinct_judgments_a_pool: float | None
    labels: Mapping[str, Mapping[str, int]]
    sft_targets: int
    zero_quality_targets_left_out: int
    dpo_pairs: int
    failures: list[Failure]


class JudgePrompt(Record):
    """The judge's messages, with the policies that fill them. `tuned_on` has the prompt keys that shaped them."""

    instructions: str
    reply_form: str
    demos: ChatMessages = Field(default_factory=list)
    policies: dict[str, Policy]
    default_domain: str
    tuned_on: list[str] = Field(default_factory=list)


class Skew(Record):
    """What a preference may stand for besides quality. Each share is near a half if nothing is skewed. A build counts
    its DPO pairs, and an audit its verdicts."""

    count: int
    for_first: float | None
    for_longer_response: float | None
    chosen_is_longer: float | None = None
    chosen_by: Mapping[str, int] = Field(default_factory=dict)
    rejected_by: Mapping[str, int] = Field(default_factory=dict)


class Written(Record):
    """A summary that knows the digests of the files which a person may edit."""

    format_version: int = RUN_FORMAT
    pools_sha256: str

    @property
    def editable(self) -> dict[str, str]:
        return {"pools.jsonl": self.pools_sha256}


class RunSummary(Written):
    """`usage` is this build's, by role. `usage_to_date` covers every build in the folder. `stopped` says why calls
    that were needed were not made. `auditors` has the standing of each auditor whose labels the build may use, or
    None if it was never checked. `programs` has the identity of each optimised prompt."""

    complete: bool
    stopped: str | None = None
    source: str
    counts: Counts
    skew: Skew | None = None
    usage: dict[str, Usage]
    usage_to_date: dict[str, Usage]
    auditors: dict[str, Standing | None] = Field(default_factory=dict)
    programs: dict[str, str] = Field(default_factory=dict)
    judge: JudgePrompt
    config: dict[str, Any]

    @property
    def training_settings(self) -> dict[str, Any]:
        return {key: self.config[key] for key in ("train", "seed")}
