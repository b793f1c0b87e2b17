"""A failed call is never a score, and paid work is never lost."""

import itertools
import json
import random
import socket
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

import decert
from decert.errors import ConfigError, EndpointError
from tests.helpers import block, certificate, data_files, pair, read_lines
from tests.stand_in import by_the_rules, error, replies

PAIRS = [pair(number) for number in range(3)]
ONE_JUDGMENT = [pair(judgments=[{"text": certificate()}])]
PROVIDERS = pytest.mark.parametrize("model", ["openai/gpt-4o-mini", "hosted_vllm/small"])


def test_a_rerun_makes_no_call_and_gives_the_same_files(run, server, configure):
    first = decert.build(PAIRS, run, configure())
    files, calls = data_files(run), len(server.calls)
    again = decert.build(PAIRS, run, configure())
    assert (data_files(run), len(server.calls)) == (files, calls)
    assert (again.usage, again.usage_to_date) == ({}, first.usage)


def test_settings_of_the_math_need_no_call_and_no_key(run, server, configure, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-1")
    decert.build(PAIRS, run, configure({"api_key_env": "MY_KEY"}), exhaustive=True)
    monkeypatch.delenv("MY_KEY")
    changed = {"selection.delta": 0.1, "scoring.aggregation": "arithmetic", "scoring.quality_weight": 0.2}
    assert decert.build(PAIRS, run, configure({"api_key_env": "MY_KEY", **changed})).usage == {}


def test_a_reply_is_kept_by_sample_parameters_and_endpoint(run, server, configure):
    for change in ({}, {"judges.0.samples": 6}, {"judges.0.temperature": 0.5}, {"api_base": server.url + "/other"}, {}):
        decert.build([pair()], run, configure(change))
    assert [call.body["n"] for call in server.calls_of("judge")] == [4, 2, 4, 4]


def test_a_server_that_ignores_n_is_asked_for_the_rest(run, server, configure):
    numbers = itertools.count()
    server.answer = lambda call: replies(f"Sample {next(numbers)}")
    assert decert.build([pair()], run, configure()).counts.distinct_judgments_a_pool == 4


def test_a_server_that_rejects_n_is_asked_one_sample_at_a_time(run, server, configure):
    server.answer = lambda call: error(400, "Only one completion choice is allowed") if "n" in call.body else None
    assert decert.build([pair()], run, configure(), exhaustive=True).counts.judgments == {"scored": 4}
    assert [call.body.get("n") for call in server.calls_of("judge")] == [4, None, None, None, None]


def test_equal_certificates_share_one_call(run, server, configure):
    decert.build([pair(judgments=[{"text": certificate()}] * 5)], run, configure())
    assert len(server.calls_of("verifier")) == 1


def test_an_invalid_sample_is_a_result_and_spoils_no_other(run, server, configure):
    samples = ["I refuse.", certificate(), None, "Half a pair: \ud83d"]
    server.answer = lambda call: replies(*samples) if call.role == "judge" else None
    summary = decert.build([pair()], run, configure(), exhaustive=True)
    assert (summary.complete, summary.counts.judgments) == (True, {"invalid": 3, "scored": 1})
    assert len(server.calls_of("judge")) == 1


@pytest.mark.parametrize(
    ("role", "spoilt"),
    [
        ("judge", error(500)),
        ("judge", replies("<comparison>", finish_reason="abort")),
        ("analyzer", replies("I cannot help with that.")),
        ("analyzer", replies('{"issues":[{"issue":"x","criterion":"tone","importance":1,"favors":"A"}]}')),
        ("verifier", replies('{"support":{"1-3":["yes","yes"]}}')),
        ("verifier", replies('{"support":{"1-3":["yes","yes","yes"],"4-4":["no"]}}')),
        ("verifier", replies('{"support":{"1-3":["yes","yes","maybe"]}}')),
        ("verifier", replies(None)),
        ("matcher", replies('{"matches":[{"issue":1,"claim":2,"match":"full"}')),
        ("matcher", replies('{"matches":[]}', finish_reason="length")),
        ("matcher", replies('{"matches":[{"issue":2,"claim":1,"match":"full"}]}')),
        ("matcher", replies('{"matches":[{"issue":1,"claim":4,"match":"full"}]}')),
        ("matcher", replies()),
    ],
)
def test_a_failed_call_leaves_its_pool_out_until_a_rerun_completes_it(role, spoilt, tmp_path, run, server, configure):
    config = configure({"retries": 1})
    decert.build([pair()], tmp_path / "clean", config)
    server.answer = lambda call: spoilt if call.role == role else None
    summary = decert.build([pair()], run, config)
    assert (summary.complete, summary.counts.rows) == (False, {"incomplete": 1})
    assert f"The {role} (hosted_vllm/small" in summary.counts.failures[0].reason
    rows = read_lines(run / "scores.jsonl")
    assert role == "judge" or {row["quality"] for row in rows if row["status"] == "failed"} == {None}
    assert read_lines(run / "sft.jsonl") == read_lines(run / "dpo.jsonl") == []

    server.answer = lambda call: None
    assert next(iter(decert.build([pair()], run, config).usage.values())).calls
    assert data_files(run) == data_files(tmp_path / "clean")


def test_one_failed_audit_does_not_manufacture_a_rationale_pair(run, server, configure):
    server.answer = lambda call: error(400) if call.role == "verifier" and "sample 0" in call.prompt else None
    texts = [{"text": certificate(block(a=f"Seen in sample {number}."))} for number in range(3)]
    summary = decert.build([pair(judgments=texts)], run, configure())
    assert (summary.counts.judgments["failed"], summary.counts.rows) == (1, {"incomplete": 1})


def test_a_failed_audit_that_cannot_change_the_selection_leaves_its_pool_in(run, server, configure):
    server.answer = lambda call: error(400) if call.role == "verifier" and "sample 0" in call.prompt else None
    summary = decert.build([pair()], run, configure(), exhaustive=True)
    assert (summary.complete, summary.counts.judgments["failed"], summary.counts.dpo_pairs) == (False, 1, 1)


def test_a_bad_reply_is_stored_and_paid_for_but_not_used(run, server, configure):
    spoilt = [replies("{")]
    server.answer = lambda call: spoilt.pop() if spoilt and call.role == "verifier" else None
    summary = decert.build(ONE_JUDGMENT, run, configure())
    assert (summary.complete, summary.usage["verifier"].calls) == (True, 2)
    with closing(sqlite3.connect(run / "calls.sqlite")) as store:
        assert store.execute("SELECT text FROM replies WHERE problem IS NOT NULL").fetchall() == [("{",)]


@PROVIDERS
def test_there_is_one_retry_layer(model, run, server, configure):
    server.answer = lambda call: error(500)
    decert.build(ONE_JUDGMENT, run, configure({"model": model, "retries": 1}))
    assert len(server.calls) == 2


@PROVIDERS
def test_retry_after_is_honoured(model, run, server, configure):
    server.answer = lambda call: error(429, Retry_After=2) if len(server.calls) == 1 else None
    assert decert.build(ONE_JUDGMENT, run, configure({"model": model})).complete
    assert server.calls[1].time - server.calls[0].time >= 2


@PROVIDERS
def test_a_call_that_times_out_is_tried_again(model, run, server, configure):
    server.answer = lambda call: threading.Event().wait(3) if len(server.calls) == 1 else None
    assert decert.build(ONE_JUDGMENT, run, configure({"model": model, "timeout": 1})).complete
    assert len(server.calls_of("analyzer")) >= 2


@PROVIDERS
def test_a_pair_too_long_for_the_model_is_reported_and_not_cut(model, run, server, configure):
    too_long = error(400, "This model's maximum context length is 8192 tokens.")
    server.answer = lambda call: too_long if "Question 0" in call.prompt else None
    summary = decert.build(PAIRS, run, configure({"model": model}))
    assert summary.counts.rows == {"incomplete": 1, "outcome_pair": 2}
    assert "too long" in summary.counts.failures[0].reason
    assert len(server.calls_of("judge")) == 3


@PROVIDERS
@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        (error(401, "Incorrect API key provided: sk-secret"), ConfigError, "the key in MY_KEY"),
        (error(404, "The model does not exist."), ConfigError, "check its model"),
        (error(429, "You exceeded your current quota."), EndpointError, "no quota"),
    ],
)
def test_an_endpoint_that_can_serve_nothing_stops_the_run(
    model, answer, kind, message, run, server, configure, monkeypatch
):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    server.answer = lambda call: answer
    with pytest.raises(kind, match=message) as raised:
        decert.build(PAIRS, run, configure({"model": model, "api_key_env": "MY_KEY", "concurrency": 1}))
    assert len(server.calls) == 1
    assert "sk-secret" not in str(raised.value)


@PROVIDERS
def test_a_dead_endpoint_stops_the_run(model, run, configure):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1"
        with pytest.raises(EndpointError, match="cannot be reached"):
            decert.build(PAIRS, run, configure({"model": model, "api_base": address}))


def test_no_sample_is_bought_while_another_role_has_a_wrong_model(run, server, configure):
    server.answer = lambda call: error(404) if call.body["model"] == "typo" else None
    with pytest.raises(ConfigError, match=r"The matcher \(hosted_vllm/typo"):
        decert.build(PAIRS, run, configure({"matcher.model": "hosted_vllm/typo"}))
    assert {call.role for call in server.calls} == {"probe"}


def test_a_missing_key_or_unknown_provider_is_found_before_any_call(run, server, configure):
    with pytest.raises(ConfigError, match="MY_KEY is not set"):
        decert.build(PAIRS, run, configure({"matcher.api_key_env": "MY_KEY"}))
    with pytest.raises(ConfigError, match="write hosted_vllm/Qwen/Qwen3-8B"):
        decert.build(PAIRS, run, configure({"matcher.model": "Qwen/Qwen3-8B"}))
    assert not server.calls


def test_sampling_stops_if_an_auditor_never_gives_a_good_reply(run, server, configure):
    server.answer = lambda call: error(400, "No schemas here.") if call.role == "analyzer" else None
    summary = decert.build([pair(number) for number in range(100)], run, configure({"concurrency": 2}))
    assert summary.counts.rows == {"incomplete": 100}
    assert len(server.calls_of("judge")) < 30 and "No schemas here." in summary.stopped


def test_a_server_that_breaks_down_part_way_stops_the_run(run, server, configure):
    server.answer = lambda call: error(503) if len(server.calls) > 20 else None
    summary = decert.build([pair(number) for number in range(300)], run, configure({"retries": 0, "concurrency": 2}))
    assert (summary.complete, "in a row failed" in summary.stopped) == (False, True)
    assert len(server.calls) < 100


def test_changed_data_reuses_every_call_that_still_applies_and_deletes_none(run, server, configure):
    first = decert.build(PAIRS, run, configure())
    server.calls.clear()
    decert.build([pair(7), {**PAIRS[2], "id": "renamed"}, PAIRS[0]], run, configure())
    assert server.calls and all(" 7" in call.prompt for call in server.calls)
    again = decert.build(PAIRS, run, configure())
    assert (again.usage, again.counts) == ({}, first.counts)


@pytest.mark.parametrize("pooled", [False, True])
def test_a_server_that_spoils_30_percent_of_its_answers_gives_the_clean_result(
    pooled, tmp_path, run, server, configure
):
    rows, chance, spoilt = [pair(number) for number in range(20)], random.Random(0), Counter()
    config = configure({"pooled": pooled, "timeout": 2, "retries": 2})
    decert.build(rows, tmp_path / "clean", config)

    def miscounted(call):
        [(field, content)] = json.loads(by_the_rules(call)[1]["choices"][0]["message"]["content"]).items()
        return replies(
            json.dumps({field: {"1-3": ["yes"]} if field == "support" else [{**content[0], "claim": 99}] * 7})
        )

    for_all = {
        "429": lambda call: error(429, Retry_After=0),
        "500": lambda call: error(500),
        "timeout": lambda call: threading.Event().wait(3),
    }
    for_auditors = {
        "cut off": lambda call: replies(
            by_the_rules(call)[1]["choices"][0]["message"]["content"], finish_reason="length"
        ),
        "malformed": lambda call: replies("{oops"),
        "miscounted": miscounted,
    }

    def answer(call):
        if chance.random() < 0.3:
            name, spoil = chance.choice([*for_all.items(), *(for_auditors.items() if call.role != "judge" else ())])
            spoilt[name] += 1
            return spoil(call)
        return None

    server.answer = answer
    assert any(decert.build(rows, run, config).complete for _ in range(6))
    assert data_files(run) == data_files(tmp_path / "clean")
    assert len(spoilt) >= 5


def test_an_auditor_that_repeats_a_bad_reply_is_asked_again_with_sampling(server, configure, run):
    def stuck_unless_it_samples(call):
        return replies("No.") if call.role == "analyzer" and not call.body["temperature"] else None

    server.answer = stuck_unless_it_samples
    assert decert.build([pair()], run, configure()).complete
    assert [call.body["temperature"] for call in server.calls_of("analyzer")] == [0, 0, 0.7]
    assert not any(call.body["temperature"] for call in server.calls_of("verifier"))
    assert decert.build([pair()], run, configure()).usage == {}
