"""Asks the roles about a pool: for its samples, and then for what the plan wants, round by round."""

from collections import Counter
from collections.abc import Sequence

from decert.building.plan import Question, next_questions
from decert.building.work import Work, assessment_of
from decert.certificate.assessment import Assessment
from decert.certificate.form import Certificate
from decert.certificate.labels import Issue
from decert.certificate.parser import Invalid, parse_certificate
from decert.config.settings import Config
from decert.data import stamps
from decert.data.pool import Judgment, Pool
from decert.errors import CallFailed, NotAsked
from decert.programs import roles
from decert.programs.auditors import Auditors, ClaimsByJudgment
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import Replay


class Audit:
    def __init__(self, config: Config, gateway: Replay) -> None:
        self._config = config
        self.judges = [roles.JudgeRole(BoundModel(gateway, "judge", settings)) for settings in config.judges]
        self.auditors = Auditors(config, gateway)

    async def complete(self, work: Work) -> Work:
        try:
            if work.needs_samples:
                await self._sample(work)
            while questions := next_questions(work):
                await all_of(self._ask(work, question) for question in questions)
        except NotAsked as reason:
            work.interruption = str(reason)
        return work

    async def issues_of(self, pool: Pool) -> list[Issue]:
        """The row's own, or else the analyzer's."""
        if pool.issues is not None:
            return pool.issues
        inputs = roles.pair_inputs(pool, self._config.policy_for(pool.domain))
        return list((await self.auditors.analyzer.acall(**inputs)).issues)

    async def assessed(
        self, pool: Pool, judgments: Sequence[Judgment], issues: Sequence[Issue]
    ) -> list[Assessment | Invalid]:
        """Verifies every judgment, and matches it to the issues if there are any. Raises if a call fails."""
        config, policy = self._config, self._config.policy_for(pool.domain)
        found = [parse_certificate(each.text, policy, each.finish_reason) for each in judgments]
        claims = {index: each.claims for index, each in enumerate(found) if isinstance(each, Certificate)}
        support = await self.auditors.verify_all(roles.evidence(pool, policy), claims)
        matches = await self.auditors.match_all(issues, claims) if issues else {}
        return [
            assessment_of(each, support.get(index), issues, matches.get(index), policy, config)
            for index, each in enumerate(found)
        ]

    async def _sample(self, work: Work) -> None:
        # A model's samples are numbered on from those that the pool has, so that more samples are new ones.
        numbered = Counter(judgment.model for judgment in work.judgments)
        requests = []
        for judge, settings in zip(self.judges, self._config.judges, strict=True):
            samples = range(numbered[settings.model], numbered[settings.model] + settings.samples)
            numbered[settings.model] = samples.stop
            requests.append(judge.acall(samples=samples, **roles.pair_inputs(work.pool, work.policy)))
        try:
            predictions = await all_of(requests)
        except CallFailed as failure:
            work.sampling_failure = str(failure)
            return
        sampled = [
            Judgment(model=settings.model, text=sample.certificate, finish_reason=sample.finish_reason)
            for settings, prediction in zip(self._config.judges, predictions, strict=True)
            for sample in prediction.completions
        ]
        work.is_sampled = True
        work.update(work.pool.model_copy(update={"judgments": [*work.judgments, *sampled]}))

    async def _ask(self, work: Work, question: Question) -> None:
        parsed = work.parsed
        try:
            if question.role == "analyzer":
                await self._analyze(work)
            else:
                label = self._verify if question.role == "verifier" else self._match
                await label(work, {index: parsed[index].claims for index in question.judgments})
        except CallFailed as failure:
            work.failures |= dict.fromkeys(question.judgments or parsed, str(failure))

    async def _analyze(self, work: Work) -> None:
        issues = await self.issues_of(work.pool)
        work.update(stamps.with_issues(work.pool, work.policy, issues, self._config.maker("analyzer")))

    async def _verify(self, work: Work, judgments: ClaimsByJudgment) -> None:
        maker, policy = self._config.maker("verifier"), work.policy
        for index, support in (await self.auditors.verify(roles.evidence(work.pool, policy), judgments)).items():
            work.update_judgment(index, stamps.with_support(work.judgments[index], work.pool, policy, support, maker))

    async def _match(self, work: Work, judgments: ClaimsByJudgment) -> None:
        maker = self._config.maker("matcher")
        for index, matches in (await self.auditors.match(work.pool.issues or [], judgments)).items():
            work.update_judgment(index, stamps.with_matches(work.judgments[index], work.pool, matches, maker))
