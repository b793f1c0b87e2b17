"""Counts what a build did, pool by pool."""

from collections import Counter, defaultdict

from decert.building.conclusion import Conclusion
from decert.building.skew import Leanings
from decert.building.work import Work
from decert.data.pool import Stamp
from decert.folders.summary import Counts, Failure


class Tally:
    def __init__(self, dropped: Counter[str]) -> None:
        self._rows = Counter(dropped)
        self._domains: Counter[str] = Counter()
        self._statuses: Counter[str] = Counter()
        self._labels: dict[str, Counter[str]] = defaultdict(Counter)
        self._distinct: list[int] = []
        self._failures: list[Failure] = []
        self.was_interrupted = False
        self.leanings = Leanings()
        self._targets = self._zero_quality = 0

    def add(self, work: Work, conclusion: Conclusion) -> None:
        self._rows[conclusion.fate] += 1
        self._domains[work.domain] += 1
        self._statuses.update(row.status for row in conclusion.scores)
        if conclusion.selection.target:
            self._targets += 1
        elif conclusion.fate.endswith("_pair"):
            self._zero_quality += 1
        if pair := conclusion.selection.pair:
            chosen, rejected = (work.judgments[each.judgment].model for each in (pair.chosen, pair.rejected))
            self.leanings.add_verdict(work.pool.lead, work.pool.winner)
            self.leanings.add_pair((pair.chosen.text, pair.rejected.text), (chosen, rejected))
        if work.judgments:
            self._distinct.append(len({judgment.text for judgment in work.judgments}))
        self.was_interrupted |= work.interruption is not None
        if reason := work.sampling_failure or next(iter(work.failures.values()), None):
            self._failures.append(Failure(id=work.pool.id, reason=reason))
        self._count_labels("issues", work.pool.issues, work.pool.issues_by)
        for index in work.parsed:
            judgment = work.judgments[index]
            self._count_labels("support", judgment.support, judgment.support_by)
            self._count_labels("matches", judgment.matches, judgment.matches_by)

    def counts(self) -> Counts:
        return Counts(
            source_rows=self._rows.total(),
            rows=self._rows,
            domains=self._domains,
            judgments=self._statuses,
            distinct_judgments_a_pool=sum(self._distinct) / len(self._distinct) if self._distinct else None,
            labels=self._labels,
            sft_targets=self._targets,
            zero_quality_targets_left_out=self._zero_quality,
            dpo_pairs=self._rows["outcome_pair"] + self._rows["rationale_pair"],
            failures=self._failures,
        )

    def _count_labels(self, kind: str, labels: object, made_by: Stamp | None) -> None:
        if labels is not None:
            self._labels[kind][made_by.model if made_by else "supplied"] += 1
