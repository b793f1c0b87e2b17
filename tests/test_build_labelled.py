"""Builds of rows that bring all their labels. They need no key, and make no call."""

import json

import pytest

import decert
from decert.data.source import SAMPLE
from decert.folders.run import RunFolder
from tests.helpers import data_files, labelled, read_lines, shared, write_lines

SCORES = ("verdict", "soundness", "coverage", "decision_support", "quality", "total")


@pytest.mark.parametrize("options", [["--exhaustive"], []])
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("sample/pools.jsonl", "sample/expected.jsonl"),
        ("cases/edge-pools.jsonl", "cases/edge-expected.jsonl"),
        ("cases/workload.jsonl.gz", "cases/workload-expected.jsonl"),
    ],
)
def test_scores_and_selections_equal_an_independent_reading_of_the_paper(data, expected, options, run, cli):
    result = cli("build", shared(data), "-o", run, "--json", *options)
    assert (result.exit_code, json.loads(result.stdout)["usage"]) == (0, {})
    scores = {(row["id"], row["judgment"]): row for row in read_lines(run / "scores.jsonl")}
    targets, pairs = ({row["id"]: row for row in read_lines(run / name)} for name in ("sft.jsonl", "dpo.jsonl"))
    for pool in read_lines(shared(expected)):
        for index, wanted in enumerate(pool["scores"]):
            row = scores[pool["id"], index]
            assert row["status"] == ("scored" if wanted else "invalid")
            assert {name: row[name] for name in SCORES} == pytest.approx(wanted or dict.fromkeys(SCORES), abs=1e-6)
        assert targets.get(pool["id"], {}).get("quality") == pytest.approx(pool["sft_quality"], abs=1e-6)
        found = pairs.get(pool["id"])
        pair = found and {name: found[name] for name in ("kind", "chosen_quality", "rejected_quality")}
        assert pair == pytest.approx(pool["pair"], abs=1e-6)


def test_the_summary_says_where_every_row_went(run):
    wrong = labelled(1, winner="B")
    rows = [labelled(0), wrong, labelled(2, issues=[]), labelled(3, judgments=[]), labelled(4, winner="tie")]
    summary = decert.build(rows, run)
    assert summary.counts.rows == {
        "rationale_pair": 1,
        "all_wrong": 1,
        "no_issues": 1,
        "no_valid_judgment": 1,
        "tie": 1,
    }
    assert (summary.counts.source_rows, summary.counts.domains) == (5, {"general": 4})
    assert json.loads((run / "summary.json").read_text())["format_version"] == 2


def test_targets_are_the_certificate_in_its_clean_form(run):
    row = labelled()
    clean = row["judgments"][0]["text"]
    row["judgments"][0]["text"] = f"Sure!\n```xml\n{clean.replace('[[A]]', 'a')}\n```"
    decert.build([row], run)
    assert read_lines(run / "sft.jsonl")[0]["completion"] == [{"role": "assistant", "content": clean}]


def test_the_arithmetic_mean_and_lambda_are_settings(run):
    config = decert.load_config(overrides={"scoring": {"aggregation": "arithmetic", "quality_weight": 0.25}})
    decert.build([labelled()], run, config)
    best = read_lines(run / "scores.jsonl")[0]
    assert (best["quality"], best["total"]) == pytest.approx((2.3 / 3, (1 + 0.25 * 2.3 / 3) / 1.25))


def test_the_cpu_presets_threshold_leaves_supplied_labels_as_they_are(tmp_path):
    for preset in ("openai", "cpu"):
        decert.build(SAMPLE, tmp_path / preset, decert.load_config(preset=preset))
    assert data_files(tmp_path / "cpu") == data_files(tmp_path / "openai")


def test_a_folder_of_the_users_own_files_is_not_written_over(tmp_path):
    data = write_lines(tmp_path / "pools.jsonl", [labelled(note="mine")])
    with pytest.raises(decert.InputError, match="is no run folder"):
        decert.build(data, tmp_path)
    assert read_lines(data)[0]["note"] == "mine"


def test_a_second_build_cannot_enter_a_folder_in_use(run):
    with RunFolder(run).opened(), pytest.raises(decert.InputError, match="another decert process"):
        decert.build([labelled()], run)


def test_a_folder_of_a_later_format_is_refused_and_left_alone(run):
    decert.build([labelled()], run)
    before = data_files(run)
    (run / "summary.json").write_text('{"format_version": 99}')
    with pytest.raises(decert.InputError, match="has format 99"):
        decert.build([labelled(1)], run)
    assert data_files(run) == before
