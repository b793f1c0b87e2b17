"""The total score of Eq. 14, as the reward of a judge in training."""

from collections.abc import Sequence, Sized
from functools import partial
from os import PathLike
from typing import Any

from decert.building.intake import take_in
from decert.building.work import Scope
from decert.certificate import scores
from decert.certificate.parser import Invalid, parse_certificate
from decert.config.loading import load_config
from decert.config.settings import AUDITORS, Config
from decert.data.pool import Judgment, Pool
from decert.data.source import Data
from decert.errors import CallFailed, InputError
from decert.programs.audit import Audit
from decert.programs.gateway.gateway import Gateway
from decert.programs.judging.seat import Decoding, JudgeName, seat
from decert.programs.roles import judge_messages
from decert.training.rewards.base import Reward, Text, text_of


class CertificateReward(Reward):
    """Audits each completion as a certificate. Train on the rows that `rows` gives.

    `judge` is the judge folder that training starts from, if any, whose prompt and policies then hold. Give the
    trainer's `max_completion_length`, so that a completion which was cut off is invalid even after its answer.
    """

    def __init__(
        self,
        config: Config | None = None,
        *,
        judge: JudgeName = None,
        max_completion_length: int | None = None,
        store: str | PathLike[str] | None = None,
        max_cost: float | None = None,
        quiet: bool = False,
    ) -> None:
        seated = seat(judge, config or load_config(), Decoding())
        self._config, self._prompt, self._limit = seated.config, seated.prompt, max_completion_length
        super().__init__(seated.cast(AUDITORS)[1:], store, max_cost, quiet)

    def rows(self, data: Data, *, limit: int | None = None, split: str | None = None) -> list[dict[str, Any]]:
        """The pairs that a build would take, for `datasets.Dataset.from_list`."""
        with take_in(data, self._config, Scope(), split, limit, terminal=self._terminal) as intake:
            return [
                {
                    "prompt": judge_messages(self._prompt, work.pool, work.policy),
                    "pair": work.pool.model_copy(update={"judgments": None}).to_json(),
                }
                for work in intake.pools()
                if work.pool.issues != []
            ]

    def __call__(
        self,
        completions: Sequence[Text],
        pair: Sequence[str] | None = None,
        completion_ids: Sequence[Sized] | None = None,
        **_: Any,
    ) -> list[float | None]:
        if pair is None:
            raise InputError("The data set has no `pair` column. Make its rows with this reward's `rows`.")
        jobs = []
        for row, completion, tokens in zip(pair, completions, completion_ids or [()] * len(pair), strict=True):
            is_cut = self._limit is not None and len(tokens) >= self._limit
            judgment = Judgment(text=text_of(completion), finish_reason="length" if is_cut else None)
            jobs.append(partial(self._total, Pool.model_validate_json(row), judgment))
        return [reward for [reward] in self._rewards(jobs, [1] * len(jobs))]

    async def _total(self, pool: Pool, judgment: Judgment, gateway: Gateway) -> list[float | None]:
        audit, policy = Audit(self._config, gateway), self._config.policy_for(pool.domain)
        certificate = parse_certificate(judgment.text, policy, judgment.finish_reason)
        try:
            if not (issues := await audit.issues_of(pool)):
                return [None]
            [found] = await audit.assessed(pool, [judgment], issues)
        except CallFailed as failure:
            self._failures.append(str(failure))
            return [0.0 if isinstance(certificate, Invalid) else None]
        if isinstance(certificate, Invalid) or isinstance(found, Invalid):
            return [0.0]
        return [
            scores.total(certificate.verdict == pool.winner, found.quality.low, self._config.scoring.quality_weight)
        ]
