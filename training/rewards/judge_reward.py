"""A judge as the reward of a policy."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from os import PathLike
from statistics import fmean
from typing import Any

from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.programs.gateway.gateway import Gateway
from decert.programs.judging.bench import Court
from decert.programs.judging.juror import Juror
from decert.programs.judging.seat import Decoding, JudgeName
from decert.records import digest, located
from decert.training.ranks import from_all, rank
from decert.training.rewards.base import Reward, Text, text_of
from decert.training.rewards.tournament import standings


class JudgeReward(Reward):
    """Ranks the completions of each prompt by a tournament, in which every match is judged in both orders.

    `judge`, `config`, `store` and `decoding` (api_base, samples, temperature, max_tokens, grammar) are as for `Judge`.
    The data set's `domain` and `reference` columns are used if it has them.
    """

    def __init__(
        self,
        judge: JudgeName = None,
        config: Config | None = None,
        *,
        store: str | PathLike[str] | None = None,
        max_cost: float | None = None,
        quiet: bool = False,
        **decoding: Any,
    ) -> None:
        with located("JudgeReward"):
            self._court = Court.of(judge, config or load_config(), **vars(Decoding(**decoding)))
        super().__init__(self._court.cast, store, max_cost, quiet)

    def __call__(
        self,
        prompts: Sequence[Text],
        completions: Sequence[Text],
        domain: Sequence[str | None] | None = None,
        reference: Sequence[str | None] | None = None,
        **_: Any,
    ) -> list[float | None]:
        absent = [None] * len(prompts)
        rows = zip(prompts, domain or absent, reference or absent, strict=True)
        tasks = [self._court.pair(prompt, "", "", *settings).to_json() for prompt, *settings in rows]
        own = list(zip(tasks, map(_answer_in, completions), strict=True))
        # A group may be spread over the processes. Each judges its share of the whole groups.
        everyones, groups = from_all(own), defaultdict(set)
        for task, answer in (entry for entries in everyones for entry in entries):
            groups[task].add(answer)
        share = {
            task: sorted(groups[task], key=digest) for task in list(groups)[rank() % len(everyones) :: len(everyones)]
        }
        jobs = [partial(self._tournament, Pool.model_validate_json(task), answers) for task, answers in share.items()]
        ranked = zip(share.items(), self._rewards(jobs, list(map(len, share.values()))), strict=True)
        found = {
            (task, answer): reward
            for (task, answers), rewards in ranked
            for answer, reward in zip(answers, rewards, strict=True)
        }
        found = {entry: reward for part in from_all(found) for entry, reward in part.items()}
        return [found[entry] for entry in own]

    async def _tournament(self, task: Pool, answers: list[str], gateway: Gateway) -> list[float | None]:
        juror = Juror(self._court.seat, gateway)

        async def play(first: int, second: int) -> float | None:
            pool = task.model_copy(update={"response_a": answers[first], "response_b": answers[second]})
            orders = await juror.in_both_orders(pool)
            votes = [[1 if each.verdict == "A" else -1 for each in opinions if each.verdict] for opinions in orders]
            if all(votes):
                return fmean(map(fmean, votes))
            # One order alone would reward a position.
            lost = orders[votes.index([])][0]
            self._failures.append(lost.failure or f"The judge gave no verdict: {lost.invalid}")
            return None

        return await standings(len(answers), play)


def _answer_in(completion: Text) -> str:
    """A user never sees the policy's reasoning, so neither does the judge."""
    answer = text_of(completion).split("</think>", 1)[-1].strip()
    return "" if answer.startswith("<think>") else answer  # it was cut off while it thought
