"""The analyzer, the verifier and the matcher of one config: what a build asks, and what a check measures."""

from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from decert.building.claim_list import ClaimList
from decert.building.plan import in_calls
from decert.certificate.form import Claim
from decert.certificate.labels import Match, ReferenceIssue, Support, is_no
from decert.config.settings import Config
from decert.programs import roles
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import Replay
from decert.signatures.adapter import Fields
from decert.signatures.verifier import by_claim

# The claims of each judgment that one call takes, by the judgment's index.
ClaimsByJudgment = Mapping[int, tuple[Claim, ...]]
Labels = TypeVar("Labels")


class Auditors:
    def __init__(self, config: Config, gateway: Replay) -> None:
        self._pooled = config.pooled
        self.analyzer = roles.AnalyzerRole(BoundModel(gateway, "analyzer", config.analyzer))
        self.verifier = roles.VerifierRole(BoundModel(gateway, "verifier", config.verifier))
        self.matcher = roles.MatcherRole(BoundModel(gateway, "matcher", config.matcher))
        self.second_look = config.second_look and roles.SecondLookRole(
            BoundModel(gateway, "second_look", config.second_look)
        )

    async def verify(self, evidence: Fields, judgments: ClaimsByJudgment) -> dict[int, list[Support]]:
        listed = ClaimList(judgments)
        labels = by_claim((await self.verifier.acall(**evidence, claims=listed.claims)).support)
        if self.second_look:
            doubted = [place for place, label in enumerate(labels) if is_no(label)]
            looks = (self.second_look.acall(**evidence, claims=listed.with_grounds(place)) for place in doubted)
            for place, look in zip(doubted, await all_of(looks), strict=True):
                labels[place] = look.finding.label
        return listed.split_labels(labels)

    async def match(self, issues: Sequence[ReferenceIssue], judgments: ClaimsByJudgment) -> dict[int, list[Match]]:
        listed = ClaimList(judgments)
        matched = await self.matcher.acall(**roles.matcher_inputs(issues, listed.claims))
        return listed.split_matches(matched.matches)

    async def verify_all(self, evidence: Fields, judgments: ClaimsByJudgment) -> dict[int, list[Support]]:
        return await self._in_calls(partial(self.verify, evidence), judgments)

    async def match_all(self, issues: Sequence[ReferenceIssue], judgments: ClaimsByJudgment) -> dict[int, list[Match]]:
        return await self._in_calls(partial(self.match, issues), judgments)

    async def _in_calls(
        self, ask: Callable[[ClaimsByJudgment], Coroutine[Any, Any, dict[int, Labels]]], judgments: ClaimsByJudgment
    ) -> dict[int, Labels]:
        calls = ({index: judgments[index] for index in together} for together in in_calls(judgments, self._pooled))
        return {index: labels for answer in await all_of(map(ask, calls)) for index, labels in answer.items()}
