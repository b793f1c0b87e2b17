import asyncio
import json
import math
import os
import runpy
import sys
from pathlib import Path
from random import Random

import pytest
import torch
from scipy.stats import spearmanr

import decert
from decert.data.pool import Judgment
from decert.training.rewards.tournament import standings
from tests.helpers import ROOT, block, certificate, pair, read_lines
from tests.processes import process_for
from tests.stand_in import error, replies, verdict_of


def prefers_longer(call):
    if call.role == "judge":
        return verdict_of("A" if len(call.field("response_a")) >= len(call.field("response_b")) else "B")
    return None


def played(strengths, result=lambda first, second: (first > second) - (first < second)):
    matches = []

    async def play(first, second):
        matches.append((first, second))
        return result(strengths[first], strengths[second])

    return asyncio.run(standings(len(strengths), play)), matches


def test_a_small_group_gets_its_shares_of_wins():
    assert played([2, 0, 3, 1, 4])[0] == [0.5, 0, 0.75, 0.25, 1]


@pytest.mark.parametrize("size", [9, 16, 33, 128])
def test_a_large_group_is_ranked_well_in_n_log_n_matches(size):
    strengths = Random(size).sample(range(size), size)
    rewards, matches = played(strengths)
    assert len(set(matches)) == len(matches) <= math.ceil(size / 2 + 1) * (math.ceil(math.log2(size)) + 2)
    assert spearmanr(rewards, strengths).statistic > 0.93 and 0 <= min(rewards) < max(rewards) <= 1


def test_completions_are_ranked_within_their_prompt_and_copies_are_judged_once(server, configure):
    server.answer = prefers_longer
    reward = decert.JudgeReward(config=configure())
    prompts = ["One?", "Two?", "One?", "One?", "Two?", "One?", "Three?"]
    completions = ["xxx", "yyyyyy", "x", "xx", "yyyyy", "<think>A long thought.</think> x", "z"]
    assert reward(prompts=prompts, completions=completions, trainer_state=None) == [1, 1, 0, 0.5, 0, 0, 0.5]
    assert len(server.calls) == 2 * (3 + 1)


def reward_as_one_of_two(rank, port, config, batch):
    os.environ |= {"RANK": str(rank), "WORLD_SIZE": "2"}
    torch.distributed.init_process_group("gloo", f"tcp://127.0.0.1:{port}", rank=rank, world_size=2)
    Path(f"rewards-{rank}.json").write_text(json.dumps(decert.JudgeReward(config=config, store="store")(*batch)))


def test_a_group_that_is_spread_over_two_processes_is_ranked_whole_and_once(server, configure, free_port):
    server.answer, port = prefers_longer, free_port()
    batches = (["One?", "One?", "Two?"], ["xxx", "x", "y"]), (["One?", "Two?", "Two?"], ["xx", "yyy", "yy"])
    workers = [process_for(reward_as_one_of_two, rank, port, configure(), batches[rank]) for rank in (0, 1)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(120)
    assert [json.loads(Path(f"rewards-{rank}.json").read_text()) for rank in (0, 1)] == [[1, 0, 0], [0.5, 1, 0.5]]
    assert len(server.calls) == 2 * (3 + 3)


@pytest.mark.parametrize("size", [4, 13])
def test_a_judge_that_only_likes_a_position_rewards_nobody(size, server, configure):
    server.answer = lambda call: verdict_of("A")
    prompts = [[{"role": "user", "content": "Why?"}]] * size
    completions = [[{"role": "assistant", "content": f"Because {number}."}] for number in range(size)]
    assert decert.JudgeReward(config=configure())(prompts, completions) == [0.5] * size


def test_a_completion_whose_matches_fail_gets_no_reward(server, configure):
    server.answer = lambda call: error(400) if call.field("response_a") == "odd" else prefers_longer(call)
    first, odd, last = decert.JudgeReward(config=configure())(["Why?"] * 3, ["x", "odd", "xxxxx"])
    assert odd is None and first < 0.5 < last


def test_training_outlasts_a_short_outage_and_not_a_long_one(server, configure):
    reward, batch = decert.JudgeReward(config=configure()), ["x", "xx"]
    server.answer = lambda call: error(402)
    assert reward(["One?"] * 2, batch) == [None, None]
    server.answer = prefers_longer
    assert reward(["One?"] * 2, batch) == [0, 1]
    server.answer = lambda call: error(402)
    with pytest.raises(decert.DecertError, match="3 batches in a row"):
        for _ in range(3):
            reward(["Two?"] * 2, batch)


def test_the_certificate_reward_is_a_builds_total(server, configure, run):
    decert.build([pair()], run, configure(), exhaustive=True)
    [pool], reward = read_lines(run / "pools.jsonl"), decert.CertificateReward(configure(), max_completion_length=50)
    [row], texts = reward.rows([pair()]), [each["text"] for each in pool["judgments"]]
    totals = [each["total"] for each in read_lines(run / "scores.jsonl")]
    assert row["prompt"] == read_lines(run / "sft.jsonl")[0]["prompt"] and len(set(totals)) == 3
    found = reward(
        completions=[*texts, "[[A]]", texts[0]], pair=[row["pair"]] * 6, completion_ids=[[1]] * 5 + [[1] * 50]
    )
    assert found == pytest.approx([*totals, 0, 0])


@pytest.mark.parametrize(
    ("role", "answer", "expected"),
    [
        ("analyzer", replies('{"issues":[]}'), [None, None]),
        ("analyzer", error(400), [None, 0]),
        ("verifier", error(400), [None, 0]),
        ("matcher", replies("no JSON"), [None, 0]),
    ],
)
def test_a_failed_call_or_a_pair_with_no_issue_gives_no_reward(role, answer, expected, server, configure):
    server.answer = lambda call: answer if call.role == role else None
    reward = decert.CertificateReward(configure())
    [row] = reward.rows([pair()])
    assert reward(completions=[certificate(block()), "Hm."], pair=[row["pair"]] * 2) == expected


def run_example(name, server, tiny_model, monkeypatch):
    settings = "--set", "model=hosted_vllm/small", "--set", f"api_base={server.url}"
    options = "--model", tiny_model, "--steps", "2", "--max-tokens", "16", *settings
    monkeypatch.setattr(sys, "argv", [name, str(ROOT / "examples/pairs.jsonl"), *options])
    trainer = runpy.run_path(str(ROOT / "examples" / name))["main"]()
    steps = [entry for entry in trainer.state.log_history if "reward" in entry]
    has_moved = any(torch.any(weights != 0) for key, weights in trainer.model.named_parameters() if "lora_B" in key)
    assert len(steps) == 2 and steps[0]["reward_std"] > 0 and has_moved
    return steps


def test_grpo_takes_steps_on_the_judges_ranking(server, tiny_model, monkeypatch):
    server.answer = prefers_longer
    steps = run_example("grpo_policy.py", server, tiny_model, monkeypatch)
    assert steps[0]["rewards/JudgeReward/mean"] == pytest.approx(0.5)


def test_grpo_takes_steps_on_the_certificates_score(server, tiny_model, monkeypatch):
    """Random weights write no certificate, so half of their texts are read as one, by their length."""
    from decert.training.rewards import certificate_reward

    def judgment(text, finish_reason):
        return Judgment(text=certificate() if len(text) % 2 else text)

    monkeypatch.setattr(certificate_reward, "Judgment", judgment)
    steps = run_example("grpo_judge.py", server, tiny_model, monkeypatch)
    assert 0 < steps[0]["rewards/CertificateReward/mean"] < 1 and server.calls_of("verifier")
