"""Asks the roles about a pool: for its samples, and then for what the plan wants, round by round."""

from collections import Counter

from decert.building.plan import Question, next_questions
from decert.building.work import Work
from decert.config.settings import Config
from decert.data import stamps
from decert.data.pool import Judgment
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
        work.update(judgments=[*work.judgments, *sampled])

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
        issues = (await self.auditors.analyzer.acall(**roles.pair_inputs(work.pool, work.policy))).issues
        content = stamps.issues_content(work.pool, work.policy)
        work.update(issues=issues, issues_by=stamps.stamp(self._config.maker("analyzer"), content, issues))

    async def _verify(self, work: Work, judgments: ClaimsByJudgment) -> None:
        for index, support in (await self.auditors.verify(roles.evidence(work.pool, work.policy), judgments)).items():
            content = stamps.support_content(work.pool, work.policy, work.judgments[index])
            made_by = stamps.stamp(self._config.maker("verifier"), content, support)
            work.update_judgment(index, support=support, support_by=made_by)

    async def _match(self, work: Work, judgments: ClaimsByJudgment) -> None:
        for index, matches in (await self.auditors.match(work.pool.issues or [], judgments)).items():
            content = stamps.matches_content(work.pool, work.judgments[index])
            made_by = stamps.stamp(self._config.maker("matcher"), content, matches)
            work.update_judgment(index, matches=matches, matches_by=made_by)
