"""Builds through the real DSPy and litellm, over HTTP, against the stand-in server."""

import asyncio
import json
import threading
from collections import Counter

import pytest

import decert
from decert.data.source import SAMPLE
from tests.helpers import certificate, data_files, issue, labelled, pair, read_lines, shared
from tests.oracle import Oracle, withheld
from tests.stand_in import replies

PAIRS = [pair(number) for number in range(8)]


def roles_called(server):
    return Counter(call.role for call in server.calls)


def test_bare_pairs_become_targets_and_pairs_with_the_right_verdict(run, configure):
    summary = decert.build(PAIRS, run, configure())
    assert (summary.complete, summary.counts.rows) == (True, {"outcome_pair": 8})
    shown_as_a = []
    for row in read_lines(run / "dpo.jsonl"):
        shown_as_a.append("<response_a>\ngood" in row["prompt"][-1]["content"])
        chosen, rejected = row["chosen"][0]["content"], row["rejected"][0]["content"]
        assert ("[[A]]" in chosen, "[[B]]" in rejected, "Invented" in chosen) == (shown_as_a[-1], shown_as_a[-1], False)
    assert set(shown_as_a) == {True, False}
    first_samples = [row for row in read_lines(run / "scores.jsonl") if row["judgment"] == 0]
    assert [(row["verdict"], not row["swapped"]) for row in first_samples] == [("A", kept) for kept in shown_as_a]


def test_a_model_that_answers_with_the_samples_labels_gives_the_labelled_builds_result(tmp_path, server, configure):
    pools = read_lines(SAMPLE)[::5]
    server.answer = Oracle(pools)
    decert.build(withheld(pools), tmp_path / "live", configure(), exhaustive=True)
    decert.build(pools, tmp_path / "labelled")
    live, supplied = data_files(tmp_path / "live"), data_files(tmp_path / "labelled")
    assert live.pop("pools.jsonl") != supplied.pop("pools.jsonl")
    assert live == supplied


def test_the_default_preset_asks_openai_for_3_and_5_samples_and_prices_them(run, server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    summary = decert.build([pair()], run)
    sent = {(c.body["model"], c.body["n"], c.body["temperature"], c.body["top_p"]) for c in server.calls_of("judge")}
    assert sent == {("gpt-4o", 3, 1, 0.95), ("gpt-4o-mini", 5, 1, 0.95)}
    assert {call.headers["Authorization"] for call in server.calls} == {"Bearer sk-secret"}
    assert summary.usage["analyzer"].usd == pytest.approx(100 * 0.15e-6 + 10 * 0.6e-6)
    assert sum(usage.calls for usage in summary.usage.values()) == len(server.calls)
    assert f"Text will be sent to 127.0.0.1:{server.server_port}" in capsys.readouterr().err
    assert not any(b"sk-secret" in path.read_bytes() for path in run.iterdir())


@pytest.mark.parametrize("preset", ["vllm", "paper"])
def test_vllm_is_sent_every_parameter_a_schema_and_no_thinking(preset, run, server):
    summary = decert.build([pair()], run, decert.load_config(preset=preset, overrides={"api_base": server.url}))
    [judge] = [call.body for call in server.calls_of("judge") if "Qwen" in call.body["model"]]
    assert (judge["temperature"], judge["max_tokens"], judge["top_k"], "seed" in judge) == (1.3, 2048, 0, False)
    verifier = server.calls_of("verifier")[0].body
    assert verifier["temperature"] == 0
    assert verifier["response_format"]["json_schema"]["schema"]["properties"]["support"]["required"] == ["1-3"]
    assert judge["chat_template_kwargs"] == verifier["chat_template_kwargs"] == {"enable_thinking": False}
    assert summary.usage["verifier"].usd is None


def test_each_role_uses_its_own_model(run, server, configure):
    decert.build(
        PAIRS, run, configure({f"{role}.model": f"hosted_vllm/{role}" for role in ("analyzer", "verifier", "matcher")})
    )
    used = {(call.role, call.body["model"]) for call in server.calls if call.role != "probe"}
    assert used == {("judge", "small"), ("analyzer", "analyzer"), ("verifier", "verifier"), ("matcher", "matcher")}


def test_training_prompts_are_the_bytes_that_sampling_sent(run, server, configure):
    decert.build(PAIRS, run, configure())
    sent = sorted(json.dumps(call.body["messages"], sort_keys=True) for call in server.calls_of("judge"))
    for name in ("sft.jsonl", "dpo.jsonl"):
        assert sorted(json.dumps(row["prompt"], sort_keys=True) for row in read_lines(run / name)) == sent


def test_no_prompt_depends_on_the_label_and_the_analyzer_sees_no_judgment(tmp_path, server, configure):
    def prompts(winner):
        server.calls.clear()
        decert.build([pair(winner=winner)], tmp_path / winner, configure(), exhaustive=True)
        return sorted(json.dumps(call.body["messages"]) for call in server.calls)

    assert prompts("A") == prompts("B")
    assert "sample" not in server.calls_of("analyzer")[0].prompt


def test_the_annotators_reasons_reach_no_model(run, server, configure):
    rows = read_lines(shared("data/helpsteer3/preference.jsonl"))[:3]
    assert decert.build(rows, run, configure(), exhaustive=True).complete
    assert not any("@Response" in call.prompt for call in server.calls)


def test_own_policies_references_and_every_turn_reach_the_roles(run, server, configure):
    policy = {"tone": {"weight": 2, "description": "Kind words."}, "reference": "No refunds."}
    tool_call = {"role": "assistant", "content": None, "tool_calls": [{"name": "look_up"}]}
    prompt = [{"role": "system", "content": "Be brief."}, tool_call, {"role": "tool", "content": "Order 7."}]
    summary = decert.build([pair(prompt=prompt, reference="It is 4.")], run, configure({"policies.support": policy}))
    assert (summary.counts.domains, summary.counts.sft_targets) == ({"support": 1}, 1)
    for role in ("judge", "analyzer", "verifier"):
        shown = server.calls_of(role)[0].prompt
        assert all(
            text in shown for text in ("Kind words.", "No refunds.", "It is 4.", "Be brief.", "look_up", "Order 7.")
        )


def test_only_what_is_missing_is_asked(run, server, configure):
    row = labelled()
    del row["judgments"][0]["support"], row["judgments"][1]["matches"]
    summary = decert.build([row], run, configure(), exhaustive=True)
    assert roles_called(server) == {"verifier": 1, "matcher": 1}
    assert summary.counts.labels["support"] == {"supplied": 1, "hosted_vllm/small": 1}


def test_sample_more_adds_new_samples_each_time(run, server, configure):
    rows = [labelled()]
    for judgments in (6, 10):
        decert.build(rows, run, configure(), sample_more=True)
        rows = read_lines(run / "pools.jsonl")
        assert len(rows[0]["judgments"]) == judgments
    assert len(server.calls_of("judge")) == 2


def test_an_all_wrong_pool_is_audited_only_on_request(run, server, configure):
    row = pair(winner="B", judgments=[{"text": certificate()}])
    assert decert.build([row], run, configure()).counts.judgments == {"skipped": 1}
    assert not server.calls
    assert decert.build([row], run, configure(), exhaustive=True).counts.judgments == {"scored": 1}


def test_a_pair_with_no_issue_is_excluded_and_counted(run, server, configure):
    server.answer = lambda call: replies('{"issues": []}') if call.role == "analyzer" else None
    assert decert.build([pair()], run, configure()).counts.rows == {"no_issues": 1}
    assert roles_called(server) == {"judge": 1, "analyzer": 1}


def test_an_outcome_only_build_calls_no_auditor(run, server, configure):
    summary = decert.build(PAIRS, run, configure({"selection.outcome_only": True}))
    assert (roles_called(server), summary.counts.sft_targets) == ({"judge": 8}, 8)
    assert {(row["kind"], row["chosen_quality"]) for row in read_lines(run / "dpo.jsonl")} == {("outcome", None)}


def test_calls_run_concurrently_up_to_the_limit(run, server, configure):
    three_at_once, slots, crowded = threading.Barrier(3), threading.Semaphore(3), []

    def answer(call):
        crowded.append(not slots.acquire(blocking=False))
        three_at_once.wait(timeout=30)
        slots.release()

    server.answer = answer
    config = configure({"concurrency": 3, "retries": 0, "selection.outcome_only": True})
    assert decert.build([pair(number) for number in range(12)], run, config).complete
    assert crowded == [False] * 12


def test_the_files_do_not_depend_on_the_concurrency(tmp_path, configure):
    for concurrency in (1, 32):
        decert.build(PAIRS, tmp_path / str(concurrency), configure({"concurrency": concurrency}))
    assert data_files(tmp_path / "1") == data_files(tmp_path / "32")


def test_it_works_inside_a_running_event_loop(run, configure):
    async def notebook_cell():
        return decert.build([pair(issues=[issue()])], run, configure())

    assert asyncio.run(notebook_cell()).counts.dpo_pairs == 1
