"""What a build costs, what it says beforehand, and the cap."""

import json
import sys
import time

import pytest

import decert
from benchmarks.audit_cost import measure
from decert import terminal
from decert.data.source import SAMPLE
from decert.errors import ConfigError
from tests.helpers import CENT_A_REPLY, data_files, pair, read_lines, shared, write_lines
from tests.oracle import Oracle, selection_of, withheld
from tests.processes import killed_when
from tests.stand_in import by_the_rules

PAIRS = [pair(number) for number in range(12)]
COSTLY = {"price": {"input": 2000, "output": 2000}}
# The authors' protocol on the workload.
BASELINE_CALLS, BASELINE_USD = 3750, 0.950


def spent(summary):
    return sum(usage.usd for usage in summary.usage_to_date.values())


@pytest.mark.parametrize(("pooled", "fewer", "cheaper"), [(False, 2.5, 2.3), (True, 8, 3.5)])
def test_the_workload_meets_its_targets_and_its_estimate(pooled, fewer, cheaper, tmp_path):
    found = measure(read_lines(shared("cases/workload.jsonl.gz")), tmp_path, pooled)
    assert found["selection_matches"]
    assert BASELINE_CALLS / found["calls"] >= fewer and BASELINE_USD / found["usd"] >= cheaper
    for role, usage in found["by_role"].items():
        estimate = found["estimated_by_role"][role]
        assert estimate == pytest.approx(usage, rel=0.25)


@pytest.mark.parametrize("aggregation", ["geometric", "arithmetic"])
@pytest.mark.parametrize("pooled", [False, True])
def test_the_sample_selects_as_its_labels_do_with_fewer_calls(pooled, aggregation, tmp_path, run, server, configure):
    pools, config = read_lines(SAMPLE)[::3], configure({"pooled": pooled, "scoring.aggregation": aggregation})
    server.answer = Oracle(pools)
    summary = decert.build(withheld(pools), run, config)
    decert.build(pools, tmp_path / "labelled", config)
    assert summary.complete and selection_of(run) == selection_of(tmp_path / "labelled")
    assert len(server.calls) <= len(pools) * (3 if pooled else 9)


def test_a_pools_verifier_calls_differ_only_in_their_last_part(run, server, configure):
    decert.build([pair()], run, configure(), exhaustive=True)
    prompts = [json.dumps(call.body["messages"]) for call in server.calls_of("verifier")]
    [prefix] = {prompt.partition("<claims>")[0] for prompt in prompts}
    assert len(set(prompts)) == 4 and "</response_b>" in prefix


def test_prefix_cache_hits_are_recorded(run, server, configure):
    def answer(call):
        status, body, headers = by_the_rules(call)
        body["usage"]["prompt_tokens_details"] = {"cached_tokens": 64}
        return status, body, headers

    server.answer = answer
    assert decert.build(PAIRS, run, configure()).usage["judge"].cached_tokens == 12 * 64


def test_a_dry_run_needs_no_key_and_makes_no_call_and_no_folder(tmp_path, run, server, cli, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    result = cli("build", write_lines(tmp_path / "rows.jsonl", PAIRS), "-o", run, "--dry-run", "--json")
    estimate = json.loads(result.stdout)
    assert (result.exit_code, server.calls, run.exists()) == (0, [], False)
    assert list(estimate["usage"]) == ["judge", "analyzer", "verifier", "matcher"]
    assert estimate["usage"]["judge"]["calls"] == 24 and "Judge        24 calls" in result.stderr
    assert estimate["usd"] == pytest.approx(sum(usage["usd"] for usage in estimate["usage"].values()))


def test_a_dry_run_counts_only_what_is_not_stored(run, configure):
    config = configure(CENT_A_REPLY)
    summary = decert.build(PAIRS[:8], run, config)
    assert decert.estimate(PAIRS[:8], run, config).usage == {}
    rest = decert.estimate(PAIRS, run, config)
    assert (rest.usage["judge"].calls, rest.spent) == (4, pytest.approx(spent(summary)))


def test_a_dry_run_scales_its_sample_halves_batches_and_calls_no_unknown_price_zero():
    rows, settings = [pair(number) for number in range(1000)], {"selection.outcome_only": True}
    direct, batched = (
        decert.estimate(rows, config=decert.load_config(preset="paper", overrides={**settings, "batch": batch}))
        for batch in (False, True)
    )
    assert (direct.usage["judge"].calls, direct.usage["judge"].usd) == (2000, None)
    assert (direct.unpriced, batched.usd) == (["hosted_vllm/Qwen/Qwen3-8B"], pytest.approx(direct.usd / 2))


def test_the_cap_stops_cleanly_holds_across_restarts_and_can_be_raised(tmp_path, run, server, configure):
    config = configure({**CENT_A_REPLY, "concurrency": 3})
    summary = decert.build(PAIRS, run, config, max_cost=0.505)
    assert spent(summary) == pytest.approx(0.5) and not summary.counts.failures
    assert (summary.complete, "cost cap" in summary.stopped, summary.counts.dpo_pairs >= 2) == (False, True, True)

    files, calls = data_files(run), len(server.calls)
    assert not decert.build(PAIRS, run, config, max_cost=0.505).complete
    assert (data_files(run), len(server.calls)) == (files, calls)

    finished, whole = decert.build(PAIRS, run, config, max_cost=5), decert.build(PAIRS, tmp_path / "whole", config)
    assert (finished.complete, data_files(run)) == (True, data_files(tmp_path / "whole"))
    assert spent(finished) == pytest.approx(spent(whole))


def test_the_cap_holds_against_a_server_that_reports_no_usage(run, server, configure):
    server.answer = lambda call: (200, {**by_the_rules(call)[1], "usage": None}, {})
    for _ in range(2):
        decert.build(PAIRS, run, configure({**CENT_A_REPLY, "selection.outcome_only": True}), max_cost=0.21)
    assert len(server.calls) == 5


def test_the_cap_counts_calls_that_timed_out_or_were_in_flight_at_a_kill(run, server, configure):
    config = configure({**CENT_A_REPLY, "selection.outcome_only": True, "concurrency": 1, "timeout": 1})

    def arm(kill):
        server.answer = lambda call: {2: lambda: time.sleep(2), 4: kill}.get(len(server.calls), lambda: None)()

    assert killed_when(arm, PAIRS, run, config, 0.25)
    assert "$0.0800 for calls that got no answer" in decert.build(PAIRS, run, config, max_cost=0.25).stopped
    assert len(server.calls) == 6


def test_a_free_judge_stops_with_the_paid_one(run, server):
    config = decert.load_config(preset="paper", overrides={"api_base": server.url, "concurrency": 1})
    decert.build([pair(number) for number in range(50)], run, config, max_cost=0.07)
    assert 0 < len(server.calls_of("judge")) < 30


def test_a_large_build_with_a_hosted_model_of_unknown_price_asks(run, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-1")
    monkeypatch.setattr("decert.workflows.build.in_order", None)  # so that nothing could be sent
    rows = [pair(number, prompt="Why? " * 1000) for number in range(1500)]
    with pytest.raises(decert.InputError, match="unknown price of openai/brand-new"):
        decert.build(rows, run, decert.load_config(overrides={"model": "openai/brand-new"}))


def test_a_cap_needs_a_price_for_each_hosted_model(run, server, configure):
    with pytest.raises(ConfigError, match="none is known for openai/brand-new"):
        decert.build(PAIRS, run, configure({"matcher.model": "openai/brand-new"}), max_cost=1)
    assert not server.calls
    assert decert.build(PAIRS, run, configure(), max_cost=0).complete  # the user's own server is free


@pytest.mark.parametrize("cap", ["-1", "nan"])
def test_a_cap_must_be_a_sum(cap, run, cli):
    result = cli("build", SAMPLE, "-o", run, f"--max-cost={cap}")
    assert (result.exit_code, "max-cost: should be" in result.stderr) == (2, True)


@pytest.mark.parametrize("consent", [{"yes": True}, {"max_cost": 1000}])
def test_a_costly_build_with_nobody_to_ask_needs_yes_or_a_cap(consent, run, server, configure):
    with pytest.raises(decert.InputError, match="--yes"):
        decert.build(PAIRS, run, configure(COSTLY))
    assert not server.calls
    assert decert.build(PAIRS, run, configure(COSTLY), **consent).complete
    assert decert.build(PAIRS, run, configure(COSTLY)).complete  # nothing is left to pay


def test_a_costly_build_asks_at_a_terminal(run, server, configure, monkeypatch, capsys):
    answers = ["y", ""]
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", answers.pop)
    with pytest.raises(decert.DecertError, match="declined"):
        decert.build(PAIRS, run, configure(COSTLY))
    assert not server.calls and "Estimate     about $" in capsys.readouterr().err
    assert decert.build(PAIRS, run, configure(COSTLY)).complete


def test_progress_shows_spend_and_time_left(run, configure, monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_LOG_INTERVAL_SECONDS", 0)
    summary = decert.build(PAIRS, run, configure(CENT_A_REPLY), max_cost=9)
    last = capsys.readouterr().err.splitlines()[-1]
    assert last == f"Pools: 12 of 12, 0:00:00 left, {terminal.dollars(spent(summary))} of $9.00 spent"
