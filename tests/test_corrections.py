"""A run's pools.jsonl, edited and built again."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest

import decert
from tests.helpers import ROOT, block, certificate, data_files, pair, read_lines, write_lines


@pytest.fixture
def rebuild(run, server, configure, tmp_path):
    """Builds one pool, lets `edit` change it, and builds that into a new folder, with an empty store."""
    decert.build([pair(1)], run, configure(), exhaustive=True)

    def edited(edit, overrides=None):
        [pool] = read_lines(run / "pools.jsonl")
        edit(pool)
        server.calls.clear()
        summary = decert.build([pool], tmp_path / "again", configure(overrides), exhaustive=True)
        [pool] = read_lines(tmp_path / "again/pools.jsonl")
        return pool, {role: len(server.calls_of(role)) for role in summary.usage if server.calls_of(role)}

    return edited


def test_unedited_pools_build_the_same_files_with_no_call(tmp_path, run, configure):
    decert.build([pair(number) for number in range(6)], run, configure())
    assert decert.build(run / "pools.jsonl", tmp_path / "again", configure()).usage == {}
    assert data_files(tmp_path / "again") == data_files(run)


def test_a_correction_stands_while_a_replaced_models_labels_are_asked_again(rebuild):
    def correct(pool):
        pool["judgments"][0]["support"][0] = "partial"

    pool, calls = rebuild(correct, {"verifier.model": "hosted_vllm/better"})
    assert calls == {"verifier": 3}
    assert (pool["judgments"][0]["support"][0], "support_by" in pool["judgments"][0]) == ("partial", False)
    assert pool["judgments"][1]["support_by"]["model"] == "hosted_vllm/better"


def test_an_edited_certificate_is_labelled_again(rebuild):
    pool, calls = rebuild(lambda pool: pool["judgments"][0].update(text=certificate(block(), block("clarity"))))
    assert (calls, len(pool["judgments"][0]["support"])) == ({"verifier": 1, "matcher": 1}, 6)


def test_an_edited_response_makes_every_label_stale(rebuild):
    assert rebuild(lambda pool: pool.update(response_a="Other."))[1] == {"analyzer": 1, "verifier": 4, "matcher": 4}


def test_a_corrected_issue_stands_and_is_matched_again(rebuild):
    pool, calls = rebuild(
        lambda pool: pool["issues"][0].update(issue="Mine."), {"analyzer.model": "hosted_vllm/better"}
    )
    assert (calls, pool["issues"][0]["issue"]) == ({"matcher": 4}, "Mine.")


def test_a_corrected_importance_needs_no_call(rebuild):
    assert rebuild(lambda pool: pool["issues"][0].update(importance=1))[1] == {}


def test_deleted_issues_are_asked_again_with_their_matches(rebuild):
    assert rebuild(lambda pool: pool.pop("issues"))[1] == {"analyzer": 1, "matcher": 4}


def test_corrected_matches_keep_the_issues_that_they_name(rebuild):
    pool, calls = rebuild(
        lambda pool: pool["judgments"][0].update(matches=[]), {"analyzer.model": "hosted_vllm/better"}
    )
    assert (calls, pool["judgments"][0]["matches"]) == ({}, [])


def test_edits_in_place_survive_a_build_from_the_source(run, configure):
    decert.build([pair()], run, configure())
    [pool] = read_lines(run / "pools.jsonl")
    pool["judgments"][0]["support"][0] = "no"
    write_lines(run / "pools.jsonl", [pool])
    for _ in range(2):
        decert.build([pair()], run, configure())
    assert [read_lines(path) for path in run.glob("pools.edited-*.jsonl")] == [[pool]]


def test_corrected_matches_stand_when_the_policy_changes(rebuild):
    policy = {"correctness": {"weight": 1, "description": "Right."}}
    pool, calls = rebuild(lambda pool: pool["judgments"][0].update(matches=[]), {"policies.general": policy})
    assert (calls, pool["judgments"][0]["matches"]) == ({"verifier": 4}, [])


def test_a_forgotten_config_does_not_hand_private_pools_to_the_hosted_default(run, server, configure, monkeypatch):
    decert.build([pair()], run, configure())
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    with pytest.raises(decert.InputError, match="line 1: issues_by: hosted_vllm/small made these labels"):
        decert.build(run / "pools.jsonl", run)
    assert decert.build(run / "pools.jsonl", run, decert.load_config(preset="openai")).usage["verifier"].calls


@pytest.mark.parametrize("option", [{"limit": 1}, {"sample_more": True}])
def test_a_build_in_place_neither_shrinks_nor_grows_its_own_source(option, run, configure):
    decert.build([pair(0), pair(1)], run, configure())
    with pytest.raises(decert.InputError, match="Choose another run folder"):
        decert.build(run / "pools.jsonl", run, configure(), **option)


def test_a_folder_of_format_1_opens_and_its_stamps_still_mark_a_models_current_labels(run, configure):
    shutil.copytree(ROOT / "tests/data/run-format-1", run)
    summary = decert.build(run / "pools.jsonl", run, configure())
    assert (summary.usage, summary.counts.dpo_pairs) == ({}, 1)
    assert all(makers.keys() == {"hosted_vllm/small"} for makers in summary.counts.labels.values())


def test_a_call_store_of_format_1_still_answers_and_keeps_its_ledger(run, configure):
    script = (ROOT / "tests/data/calls-format-1.sql").read_text()
    run.mkdir()
    with closing(sqlite3.connect(run / "calls.sqlite")) as store:
        store.executescript(script)
    # The key is not set, so a call would be an error and could not be sent.
    old = {"api_base": re.search(r"http\S+", script)[0], "api_key_env": "UNSET_KEY", "judges.0.samples": 2}
    summary = decert.build([pair()], run, configure({**old, "selection.outcome_only": True}))
    assert (summary.counts.sft_targets, summary.usage, summary.usage_to_date["judge"].output_tokens) == (1, {}, 20)
