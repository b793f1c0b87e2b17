"""One auditor, set to work on labelled items."""

from dataclasses import dataclass, field
from typing import Any

from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.evaluation.auditors.agreement import match_agreement, support_agreement
from decert.evaluation.intervals import Counts, summed
from decert.evaluation.issue_match import paired_issues
from decert.evaluation.labelled.item import Item
from decert.folders.summary import Failure
from decert.programs import roles
from decert.programs.auditors import Auditors
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import noting_keys


@dataclass
class Trial:
    """`counts` and `labels` are by an item's index, and hold only items whose every call was answered. `scorer` has
    the matcher that is held fixed for all analyzers."""

    role: RoleName
    setup: str
    config: Config
    auditors: Auditors
    scorer: Auditors
    counts: dict[int, Counts] = field(default_factory=dict)
    labels: dict[int, dict[int, Any]] = field(default_factory=dict)
    keys: set[str] = field(default_factory=set)
    failures: list[Failure] = field(default_factory=list)

    async def take(self, index: int, item: Item, stranger: Item) -> None:
        """`stranger` has the reference issues of another prompt."""
        if self.role == "analyzer":
            self.counts[index] = await self._analyze(item, stranger)
            return
        reviews = item.reviews_for(self.role)
        claims = {number: review.claims for number, review in reviews.items()}
        with noting_keys(self.keys):
            if self.role == "verifier":
                self.labels[index] = support = await self.auditors.verify_all(item.evidence, claims)
                found = [support_agreement(reviews[number], said) for number, said in support.items()]
            else:
                self.labels[index] = matches = await self.auditors.match_all(item.issues, claims)
                found = [match_agreement(reviews[number], len(item.issues), said) for number, said in matches.items()]
        self.counts[index] = summed(agreement.counts for agreement in found)

    async def _analyze(self, item: Item, stranger: Item) -> Counts:
        with noting_keys(self.keys):
            found = (await self.auditors.analyzer.acall(**roles.pair_inputs(item.pool, item.policy))).issues
        own, other = await all_of(paired_issues(self.scorer, each.issues, found) for each in (item, stranger))
        return summed([own[0].counts(), own[1].counts("reversed "), other[0].counts("other ")])
