"""Asks the roles for whatever a pool lacks: samples, then issues, then each certificate's support and matches."""

import asyncio
from collections import Counter
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from decert.building.work import Work
from decert.certificate.form import Certificate
from decert.config.settings import Config
from decert.data import stamps
from decert.data.pool import Judgment
from decert.errors import CallFailed
from decert.programs import roles
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.gateway import Gateway

Result = TypeVar("Result")


class Audit:
    def __init__(self, config: Config, gateway: Gateway) -> None:
        self._config = config
        self.judges = [roles.JudgeRole(BoundModel(gateway, "judge", settings)) for settings in config.judges]
        self.analyzer = roles.AnalyzerRole(BoundModel(gateway, "analyzer", config.analyzer))
        self.verifier = roles.VerifierRole(BoundModel(gateway, "verifier", config.verifier))
        self.matcher = roles.MatcherRole(BoundModel(gateway, "matcher", config.matcher))

    async def complete(self, work: Work) -> Work:
        if work.needs_samples:
            await self._sample(work)
        if work.pool.issues is None and not work.reason_not_to_audit:
            await self._analyze(work)
        if work.pool.issues and not work.reason_not_to_audit:
            await _all(self._label(work, index, certificate) for index, certificate in work.valid.items())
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
        work.update(judgments=[*work.judgments, *sampled])

    async def _analyze(self, work: Work) -> None:
        try:
            issues = (await self.analyzer.acall(**roles.pair_inputs(work.pool, work.policy))).issues
        except CallFailed as failure:
            work.failures = dict.fromkeys(work.valid, str(failure))
            return
        content = stamps.issues_content(work.pool, work.policy)
        work.update(issues=issues, issues_by=stamps.stamp(self._config.analyzer.model, content, issues))

    async def _label(self, work: Work, index: int, certificate: Certificate) -> None:
        pool, judgment = work.pool, work.judgments[index]
        try:
            if judgment.support is None:
                verified = await self.verifier.acall(**roles.verifier_inputs(pool, work.policy, certificate.claims))
                support = list(verified.support.values())
                content = stamps.support_content(pool, work.policy, judgment)
                made_by = stamps.stamp(self._config.verifier.model, content, support)
                work.update_judgment(index, support=support, support_by=made_by)
            if judgment.matches is None:
                matched = await self.matcher.acall(**roles.matcher_inputs(pool.issues or [], certificate.claims))
                made_by = stamps.stamp(
                    self._config.matcher.model, stamps.matches_content(pool, judgment), matched.matches
                )
                work.update_judgment(index, matches=matched.matches, matches_by=made_by)
        except CallFailed as failure:
            work.failures[index] = str(failure)


async def _all(calls: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """Lets every call end before it raises, so that one failure does not throw away the replies of the others."""
    results: list[Result] = []
    for result in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
