"""Asks the roles about a pool: for its samples, and then for what the plan wants, round by round."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from decert.building.claim_list import ClaimList
from decert.building.plan import Question, next_questions
from decert.building.work import Work
from decert.config.settings import Config
from decert.data import stamps
from decert.data.pool import Judgment
from decert.errors import CallFailed, NotAsked
from decert.programs import roles
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.replay import Replay
from decert.signatures.verifier import by_claim

Result = TypeVar("Result")


class Audit:
    def __init__(self, config: Config, gateway: Replay) -> None:
        self._config = config
        self.judges = [roles.JudgeRole(BoundModel(gateway, "judge", settings)) for settings in config.judges]
        self.analyzer = roles.AnalyzerRole(BoundModel(gateway, "analyzer", config.analyzer))
        self.verifier = roles.VerifierRole(BoundModel(gateway, "verifier", config.verifier))
        self.matcher = roles.MatcherRole(BoundModel(gateway, "matcher", config.matcher))

    async def complete(self, work: Work) -> Work:
        try:
            if work.needs_samples:
                await self._sample(work)
            while questions := next_questions(work):
                await _all(self._ask(work, question) for question in questions)
        except NotAsked as reason:
            work.interruption = str(reason)
        return work

    async def _sample(self, work: Work) -> None:
        # A model's samples are numbered on from those that the pool has, so that more samples are new ones.
        numbered = Counter(judgment.model for judgment in work.judgments)
        requests = []
        for judge, settings in zip(self.judges, self._config.judges, strict=True):
            samples = range(numbered[settings.model], numbered[settings.model] + settings.samples)
            numbered[settings.model] = samples.stop
            requests.append(judge.acall(samples=samples, **roles.pair_inputs(work.pool, work.policy)))
        try:
            predictions = await _all(requests)
        except CallFailed as failure:
            work.sampling_failure = str(failure)
            return
        sampled = [
            Judgment(model=settings.model, text=sample.certificate, finish_reason=sample.finish_reason)
            for settings, prediction in zip(self._config.judges, predictions, strict=True)
            for sample in prediction.completions
        ]
        work.is_sampled = True
        work.update(judgments=[*work.judgments, *sampled])

    async def _ask(self, work: Work, question: Question) -> None:
        parsed = work.parsed
        try:
            if question.role == "analyzer":
                await self._analyze(work)
            else:
                label = self._verify if question.role == "verifier" else self._match
                await label(work, ClaimList({index: parsed[index] for index in question.judgments}))
        except CallFailed as failure:
            work.failures |= dict.fromkeys(question.judgments or parsed, str(failure))

    async def _analyze(self, work: Work) -> None:
        issues = (await self.analyzer.acall(**roles.pair_inputs(work.pool, work.policy))).issues
        content = stamps.issues_content(work.pool, work.policy)
        work.update(issues=issues, issues_by=stamps.stamp(self._config.analyzer.model, content, issues))

    async def _verify(self, work: Work, listed: ClaimList) -> None:
        verified = await self.verifier.acall(**roles.verifier_inputs(work.pool, work.policy, listed.claims))
        for index, support in listed.split_labels(by_claim(verified.support)).items():
            content = stamps.support_content(work.pool, work.policy, work.judgments[index])
            made_by = stamps.stamp(self._config.verifier.model, content, support)
            work.update_judgment(index, support=support, support_by=made_by)

    async def _match(self, work: Work, listed: ClaimList) -> None:
        matched = await self.matcher.acall(**roles.matcher_inputs(work.pool.issues or [], listed.claims))
        for index, matches in listed.split_matches(matched.matches).items():
            content = stamps.matches_content(work.pool, work.judgments[index])
            made_by = stamps.stamp(self._config.matcher.model, content, matches)
            work.update_judgment(index, matches=matches, matches_by=made_by)


async def _all(calls: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Lets every call end before it raises, so that one failure does not throw away the replies of the others."""
    results: list[Result] = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
