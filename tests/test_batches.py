"""`batch: true`, through OpenAI's own client."""

import itertools
import json
from collections import Counter

import pytest

import decert
from decert.errors import ConfigError, DecertError
from decert.programs.batch import backlog, courier
from tests.helpers import CENT_A_REPLY, data_files, pair
from tests.oracle import selection_of
from tests.processes import killed_when
from tests.stand_in import error, replies
from tests.stand_in_batches import BatchStandIn

PAIRS = [pair(number) for number in range(6)]


@pytest.fixture
def server():
    with BatchStandIn() as stand_in:
        yield stand_in
        stand_in.shutdown()


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(courier, "_FIRST_PAUSE_SECONDS", 0.005)
    monkeypatch.setattr(courier, "_LONGEST_PAUSE_SECONDS", 0.02)


@pytest.fixture
def batched(configure):
    return lambda overrides=None: configure({"model": "openai/gpt-4o-mini", "batch": True, **(overrides or {})})


@pytest.fixture
def clean(tmp_path, server, batched):
    """The files of an undisturbed build, and the requests that it needs."""
    decert.build(PAIRS, tmp_path / "clean", batched())
    needed = bodies(server.batched)
    server.batched.clear()
    server.batches.clear()
    server.uploads.clear()
    return data_files(tmp_path / "clean"), needed


def bodies(calls):
    return Counter(json.dumps(call.body, sort_keys=True) for call in calls)


def test_a_build_takes_three_rounds_at_half_the_price_and_selects_the_same(tmp_path, run, server, batched):
    summary = decert.build(PAIRS, run, batched({"concurrency": 1, "requests_per_minute": 1}))
    assert (summary.complete, len(server.batches), server.calls) == (True, 3, [])
    assert summary.usage["analyzer"].usd == pytest.approx(6 * (100 * 0.15e-6 + 10 * 0.6e-6) / 2)
    assert (server.files, list((run / "batches").iterdir())) == ({}, [])

    decert.build(PAIRS, tmp_path / "direct", batched({"batch": False}), exhaustive=True)
    assert selection_of(run) == selection_of(tmp_path / "direct")
    assert bodies(server.batched) <= bodies(server.calls)


def test_replies_from_batches_serve_a_build_without_them(run, batched):
    decert.build(PAIRS, run, batched(), exhaustive=True)
    assert decert.build(PAIRS, run, batched({"batch": False})).usage == {}


def test_only_the_roles_that_say_so_are_batched_with_one_model_a_batch(run, server):
    settings = {"api_base": server.url, "judges.0.batch": True, "judges.1.batch": True}
    assert decert.build(PAIRS, run, decert.load_config(preset="openai", overrides=settings)).complete
    assert Counter((call.role, call.body["n"]) for call in server.batched) == {("judge", 3): 6, ("judge", 5): 6}
    assert len(server.batches) == 2 and not server.calls_of("judge")


def test_only_openai_can_be_batched():
    config = decert.load_config(preset="paper", overrides={"batch": True})
    assert [role.batch for role in (*config.judges, config.analyzer, config.verifier)] == [True, False, True, False]
    with pytest.raises(ConfigError, match=r"verifier\.batch: is for an openai/ model"):
        decert.load_config(preset="paper", overrides={"verifier.batch": True})


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 4), ("MOST_BYTES", 9000)])
def test_batches_are_sharded_by_requests_and_bytes(limit, value, clean, run, server, batched, monkeypatch):
    monkeypatch.setattr(backlog, limit, value)
    decert.build(PAIRS, run, batched())
    sizes = [len(upload if limit == "MOST_BYTES" else upload.splitlines()) for upload in server.uploads]
    assert max(sizes) <= value and len(sizes) > 3
    assert (data_files(run), bodies(server.batched)) == clean


@pytest.mark.parametrize("others_tokens", [0, 1500])
def test_a_batch_that_fails_on_the_queued_token_limit_is_sent_in_parts(others_tokens, clean, run, server, batched):
    server.token_limit, server.others_tokens = 2500, others_tokens
    decert.build(PAIRS, run, batched({"retries": 0}))
    assert (data_files(run), bodies(server.batched)) == clean
    assert others_tokens or len(server.batches) - len(server.accepted) == 1


def test_a_request_beyond_the_queued_token_limit_is_reported(run, server, batched):
    server.token_limit = 2500
    summary = decert.build([pair(0), pair(1, prompt="Why? " * 4000)], run, batched())
    assert summary.counts.rows == {"outcome_pair": 1, "incomplete": 1}
    assert "Enqueued token limit" in summary.counts.failures[0].reason


def test_a_queue_that_other_jobs_keep_full_ends_the_run(run, server, batched, monkeypatch):
    monkeypatch.setattr(courier, "_LONGEST_FULL_QUEUE_SECONDS", 0.2)
    server.token_limit = server.others_tokens = 2500
    with pytest.raises(DecertError, match="other jobs"):
        decert.build(PAIRS, run, batched())


def test_only_what_an_expired_batch_left_undone_is_sent_again(clean, run, server, batched):
    server.ending = lambda requests: ("expired", len(requests) // 2) if len(requests) > 4 else ("completed", 4)
    decert.build(PAIRS, run, batched())
    assert (data_files(run), bodies(server.batched)) == clean


def test_failed_and_bad_replies_are_sent_again(clean, run, server, batched):
    turns = itertools.cycle([None, error(500), replies("{", finish_reason="abort"), replies()])
    server.answer = lambda call: next(turns) if [each.body for each in server.batched].count(call.body) == 1 else None
    assert decert.build(PAIRS, run, batched()).complete
    assert data_files(run) == clean[0]


@pytest.mark.parametrize(
    ("spoilt", "tries", "reason"),
    [(replies("{"), 2, "not JSON"), (error(400, "The maximum context length is 8 tokens."), 1, "too long")],
)
def test_a_request_that_keeps_failing_is_reported(spoilt, tries, reason, run, server, batched):
    server.answer = lambda call: spoilt if call.role == "analyzer" and "Question 0" in call.prompt else None
    summary = decert.build(PAIRS, run, batched({"retries": 1}))
    assert summary.counts.rows == {"incomplete": 1, "outcome_pair": 5} and reason in summary.counts.failures[0].reason
    assert sum(call.role == "analyzer" for call in server.batched) == 5 + tries


def test_a_cancelled_batch_stops_the_run_and_keeps_what_it_did(clean, run, server, batched):
    complete, server.ending = server.ending, lambda requests: ("cancelled", 2)
    with pytest.raises(DecertError, match="was cancelled"):
        decert.build(PAIRS, run, batched())
    server.ending = complete
    decert.build(PAIRS, run, batched())
    assert (data_files(run), bodies(server.batched)) == clean


def test_a_wrong_model_or_key_stops_the_run(run, server, batched):
    with pytest.raises(ConfigError, match="model_not_found"):
        decert.build(PAIRS, run, batched({"model": "openai/typo"}))
    server.before = lambda method, path: error(401)
    with pytest.raises(ConfigError, match="OPENAI_API_KEY"):
        decert.build(PAIRS, run, batched())


def test_a_batch_is_not_made_twice_when_the_answer_is_lost(clean, run, server, batched):
    lost = [error(502)]
    server.after = lambda method, path: lost.pop() if lost and (method, path) == ("POST", "/v1/batches") else None
    decert.build(PAIRS, run, batched())
    assert (len(server.batches), lost, data_files(run)) == (3, [], clean[0])


def test_a_round_outlasts_errors_that_would_use_up_the_retries(clean, run, server, batched):
    steps = ["GET /v1/files", "GET /v1/batches/", "POST /v1/batches"]

    def fail_each_step_once(method, path):
        return steps.pop() and error(503) if steps and f"{method} {path}".startswith(steps[-1]) else None

    server.before = fail_each_step_once
    decert.build(PAIRS, run, batched({"retries": 0}))
    assert (data_files(run), bodies(server.batched), steps) == (*clean, [])


def test_a_role_that_gives_only_bad_replies_is_not_bought_again_and_again(run, server, batched):
    server.answer = lambda call: replies("{", finish_reason="length") if call.role == "analyzer" else None
    summary = decert.build([pair(number) for number in range(60)], run, batched())
    assert "cut off" in summary.stopped and sum(call.role == "analyzer" for call in server.batched) <= 60 + 24


@pytest.mark.parametrize("moment", ["before", "after"])
@pytest.mark.parametrize("step", ["POST /v1/files", "POST /v1/batches", "GET /v1/batches/", "GET /v1/files", "DELETE"])
def test_a_killed_run_picks_up_its_batches_and_pays_for_none_twice(step, moment, clean, run, server, batched):
    def arm(kill):
        def hook(method, path):
            if f"{method} {path}".startswith(step):
                setattr(server, moment, lambda method, path: None)
                kill()
                return error(500)
            return None

        setattr(server, moment, hook)

    assert killed_when(arm, PAIRS, run, batched())
    summary = decert.build(PAIRS, run, batched())
    assert (data_files(run), bodies(server.batched), len(server.batches)) == (*clean, 3)
    assert sum(usage.calls for usage in summary.usage_to_date.values()) == clean[1].total()


def leave_a_batch_out(run, server, config):
    def arm(kill):
        server.before = lambda method, path: kill() if method == "GET" else None

    assert killed_when(arm, PAIRS, run, config)
    server.before = lambda method, path: None


def test_a_batch_is_collected_even_after_batching_is_turned_off(run, server, batched):
    leave_a_batch_out(run, server, batched())
    assert "judge" not in decert.estimate(PAIRS, run, batched()).usage
    assert decert.build(PAIRS, run, batched({"batch": False})).complete
    assert len(server.batched) == 6 and not server.calls_of("judge")


def test_a_batch_that_the_key_cannot_see_is_not_paid_for_again_unasked(run, server, batched):
    leave_a_batch_out(run, server, batched())
    server.batches.clear()
    [record] = (run / "batches").iterdir()
    with pytest.raises(ConfigError, match=f"delete .*{record.name}"):
        decert.build(PAIRS, run, batched())
    record.unlink()
    assert decert.build(PAIRS, run, batched()).complete


def test_the_cost_cap_holds_for_batches(run, server, batched):
    config = batched(CENT_A_REPLY)
    summary = decert.build([pair(number) for number in range(30)], run, config, max_cost=0.5)
    assert 0.45 < sum(usage.usd for usage in summary.usage.values()) <= 0.5 + 1e-9
    assert not summary.complete and "cost cap" in summary.stopped


def test_a_cap_that_binds_does_not_draw_batches_out_to_its_last_cent(run, server, batched):
    config = batched({**CENT_A_REPLY, "judges.0.max_tokens": 30, "selection.outcome_only": True})
    summary = decert.build([pair(number) for number in range(400)], run, config, max_cost=6)
    assert 5.4 <= summary.usage["judge"].usd <= 6 and len(server.batches) <= 7 and "cost cap" in summary.stopped
