"""Opt-in, against a vLLM server of your own:

DECERT_TEST_SERVER=http://127.0.0.1:8000/v1 DECERT_TEST_MODEL=HuggingFaceTB/SmolLM3-3B pytest tests/test_real_server.py
"""

import json
import os

import pytest

import decert
from tests.helpers import read_lines, shared

pytestmark = pytest.mark.skipif("DECERT_TEST_SERVER" not in os.environ, reason="DECERT_TEST_SERVER is not set")


def config(model):
    settings = {"api_base": os.environ["DECERT_TEST_SERVER"], "timeout": 3600, "retries": 1, "judges.0.samples": 3}
    return decert.load_config(overrides={"model": f"hosted_vllm/{model}", "judges.0.temperature": 0.8, **settings})


def test_every_role_runs_live_on_real_rows(run):
    rows = sorted(read_lines(shared("data/helpsteer3/preference.jsonl")), key=lambda row: len(json.dumps(row)))[:3]
    settings = config(os.environ["DECERT_TEST_MODEL"])
    summary = decert.build(rows, run, settings, exhaustive=True)
    assert summary.complete, summary.counts.failures
    assert summary.usage.keys() == {"judge", "analyzer", "verifier", "matcher"}
    assert summary.counts.judgments["scored"] and summary.counts.distinct_judgments_a_pool > 1
    assert decert.build(rows, run, settings, exhaustive=True).usage == {}


def test_a_wrong_model_name_stops_the_run(run):
    with pytest.raises(decert.InputError, match="check its model"):
        decert.build(shared("data/helpsteer3/preference.jsonl"), run, config("no-such-model"))


def test_a_pair_beyond_the_context_is_reported(run):
    row = {"prompt": "Which one? " * 200_000, "response_a": "This.", "response_b": "That.", "winner": "A"}
    assert "too long" in decert.build([row], run, config(os.environ["DECERT_TEST_MODEL"])).counts.failures[0].reason
