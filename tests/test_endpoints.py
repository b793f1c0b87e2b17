"""Each endpoint's own limits, and replicas."""

import re
import socket
import threading
import time
from contextlib import ExitStack

import pytest

import decert
from decert.errors import ConfigError, EndpointError
from decert.programs.gateway import replica
from tests.helpers import data_files, pair
from tests.stand_in import StandIn, error

PAIRS = [pair(number) for number in range(24)]
SAMPLING = {"selection.outcome_only": True}


@pytest.fixture
def others():
    with StandIn() as second, StandIn() as third:
        yield second, third
        second.shutdown()
        third.shutdown()


def pools_seen(server):
    return {re.search(r"(good|poor) (\d+)", call.prompt)[2] for call in server.calls if call.role != "probe"}


def span(calls):
    return max(call.time for call in calls) - min(call.time for call in calls)


@pytest.mark.parametrize(("limit", "seconds"), [({"requests_per_minute": 300}, 2), ({"tokens_per_minute": 90_000}, 2)])
def test_calls_keep_to_a_rate_limit(limit, seconds, run, server, configure):
    """Twelve calls of about 370 tokens. The first is left out, since it also opens the client."""
    decert.build(PAIRS[:12], run, configure({**SAMPLING, **limit}))
    assert len(server.calls) == 12 and span(server.calls[1:]) >= 0.7 * seconds


def test_a_429_holds_back_the_endpoints_other_calls_too(run, server, configure):
    refusal = [error(429, Retry_After=1)]
    server.answer = lambda call: refusal.pop() if refusal else time.sleep(0.3)
    decert.build(PAIRS[:6], run, configure({**SAMPLING, "concurrency": 2}))
    assert all(call.time >= server.calls[0].time + 1 for call in server.calls[2:])


def test_429s_use_up_no_tries_while_the_endpoint_answers_other_calls(run, server, configure):
    server.answer = lambda call: error(429, Retry_After=0) if len(server.calls) in (2, 3) else None
    assert decert.build(PAIRS[:2], run, configure({**SAMPLING, "concurrency": 1, "retries": 0})).complete


def test_a_request_larger_than_a_minutes_tokens_is_not_tried_again(run, server, configure):
    server.answer = lambda call: error(429, "Request too large for gpt-4o on tokens per min (TPM): Limit 30000.")
    assert "too long" in decert.build(PAIRS[:1], run, configure()).counts.failures[0].reason
    assert len(server.calls) == 1


def test_a_stuck_endpoint_does_not_stall_the_others(run, server, others, configure):
    rows, all_sampled, waits = [pair(number) for number in range(60)], threading.Event(), []
    server.answer = lambda call: all_sampled.set() if len(server.calls_of("analyzer")) == len(rows) else None
    others[0].answer = lambda call: waits.append(call.role == "probe" or all_sampled.wait(30))
    assert decert.build(rows, run, configure({"verifier.api_base": others[0].url, "concurrency": 2})).complete
    assert all(waits)


def test_pools_under_way_go_before_new_ones(run, server, configure):
    decert.build(PAIRS, run, configure({"concurrency": 1}))
    order = [int(re.search(r"(good|poor) (\d+)", call.prompt)[2]) for call in server.calls]
    assert max(max(order[: place + 1]) - number for place, number in enumerate(order)) <= 3


def test_pools_are_spread_over_replicas_and_each_stays_on_one(tmp_path, run, server, others, configure):
    servers = [server, *others]
    decert.build(PAIRS, run, configure({"api_base": [each.url for each in servers], "concurrency": 2}))
    seen = list(map(pools_seen, servers))
    assert sum(map(len, seen)) == len(set.union(*seen)) == len(PAIRS) and min(map(len, seen)) >= 3
    decert.build(PAIRS, tmp_path / "one", configure())
    assert data_files(run) == data_files(tmp_path / "one")


def test_a_stuck_replica_holds_only_its_own_pools(run, server, others, configure):
    rest_done, waits = threading.Event(), []
    server.answer = lambda call: rest_done.set() if len(pools_seen(server)) == len(PAIRS) - 2 else None
    others[0].answer = lambda call: waits.append(rest_done.wait(30))
    decert.build(PAIRS, run, configure({"api_base": [server.url, others[0].url], "concurrency": 2}))
    assert waits and all(waits)


@pytest.mark.parametrize("retries", [0, 5])
def test_with_a_replica_killed_part_way_the_files_are_the_same(retries, tmp_path, run, server, others, configure):
    decert.build(PAIRS, tmp_path / "clean", configure())
    doomed = others[0]

    def die(call):
        if len(doomed.calls) >= 10:
            doomed.kill()
            raise ConnectionError  # and the calls in flight get no answer

    doomed.answer = die
    config = configure({"api_base": [doomed.url, server.url], "concurrency": 3, "retries": retries})
    assert decert.build(PAIRS, run, config).complete
    assert len(doomed.calls) >= 10 and data_files(run) == data_files(tmp_path / "clean")


def test_a_replica_that_only_gives_errors_is_passed_over(run, server, others, configure):
    others[0].answer = lambda call: error(500)
    config = configure({"api_base": [others[0].url, server.url], "concurrency": 2, "retries": 0})
    assert decert.build(PAIRS, run, config).complete


def test_a_run_starts_without_a_dead_replica_and_stops_without_any(run, server, others, configure, capsys):
    others[0].kill()
    assert decert.build(PAIRS[:4], run, configure({"api_base": [others[0].url, server.url]})).complete
    assert f"{others[0].url} cannot be reached" in capsys.readouterr().err

    server.answer = lambda call: server.kill()
    with pytest.raises(EndpointError, match="cannot be reached"):
        decert.build(PAIRS, run, configure({"api_base": [others[0].url, server.url], "retries": 1}))


def test_adding_removing_or_reordering_replicas_loses_no_reply(run, server, others, configure):
    second, third = (each.url for each in others)
    decert.build(PAIRS[:3], run, configure())
    decert.build(PAIRS[:6], run, configure({"api_base": [second, server.url]}))
    assert len(server.calls_of("judge") + others[0].calls_of("judge")) == 6
    for addresses in ([server.url, second], [third, second], third, server.url):
        assert decert.build(PAIRS[:6], run, configure({"api_base": addresses})).usage == {}


def test_a_machine_that_never_answers_stops_the_run(run, configure, monkeypatch):
    monkeypatch.setattr(replica, "_CONNECT_SECONDS", 0.3)
    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=0))
        for _ in range(4):  # once its queue is full, further connections hang
            filler = stack.enter_context(socket.socket())
            filler.setblocking(False)
            filler.connect_ex(listener.getsockname())
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with pytest.raises(EndpointError, match="cannot be reached"):
            decert.build(PAIRS, run, configure({"api_base": address}))


def test_a_server_that_takes_calls_and_answers_none_stops_the_run(run, server, configure):
    server.answer = lambda call: time.sleep(2)
    with pytest.raises(EndpointError, match="has answered no call"):
        decert.build(PAIRS, run, configure({"timeout": 0.3, "concurrency": 2}))
    assert len(server.calls) <= 6


def test_no_sample_is_bought_while_another_server_gives_only_errors(run, server, others, configure):
    others[0].answer = lambda call: error(502)
    with pytest.raises(EndpointError, match="The matcher"):
        decert.build(PAIRS, run, configure({"matcher.api_base": others[0].url, "retries": 1}))
    assert not server.calls_of("judge")


def test_a_role_whose_replies_are_all_stored_needs_no_server(run, server, others, configure):
    config = configure({"judges.0.api_base": others[0].url})
    decert.build(PAIRS[:2], run, config)
    others[0].kill()
    assert decert.build(PAIRS[:2], run, config, exhaustive=True).usage.keys() == {"verifier", "matcher"}


@pytest.mark.parametrize("addresses", [[], ["http://a/v1", "b"], "http://a/v1,http://b/v1"])
def test_a_wrong_list_of_replicas_is_refused(addresses, configure):
    with pytest.raises(ConfigError, match=r"verifier\.api_base: should be"):
        configure({"verifier.api_base": addresses})


def test_a_reasoning_effort_lets_a_reasoning_model_take_a_temperature(server, run):
    settings = {"model": "openai/gpt-5.5", "api_base": server.url, "reasoning_effort": "none"}
    assert decert.build([pair()], run, decert.load_config(overrides=settings)).complete
    assert {(call.body["reasoning_effort"], call.body["temperature"]) for call in server.calls_of("verifier")} == {
        ("none", 0)
    }
