"""`decert run`."""

import json
from pathlib import Path

import pytest

import decert
from decert.data.holdout import held_out, survey
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.workflows.pipeline import run as pipeline
from tests.helpers import CENT_A_REPLY, ROOT, labelled, pair, read_lines, write_lines
from tests.stand_in import error

PAIRS = [pair(number) for number in range(8)]
QUICK = {"holdout": 2, "max_tokens": 4, "skip_check": True}


@pytest.fixture
def small(tiny_model):
    return {"train.base": tiny_model, "train.dpo.epochs": 1, "train.dpo.learning_rate": 1e-3}


def prompts_in(path):
    return {row["prompt"][0]["content"] for row in read_lines(path)}


def test_one_command_gives_the_table_and_a_second_does_nothing_again(server, tiny_model, cli, run):
    options = "--set", "model=hosted_vllm/small", "--set", f"api_base={server.url}", "--set", "train.dpo.epochs=1"
    command = "run", write_lines(Path("rows.jsonl"), PAIRS), "-o", run, "--base", tiny_model, *options, "--json"
    command += ("--holdout", "0.25", "--max-tokens", "4", "--outcome-only")
    assert json.loads(cli(*command, "--dry-run").stdout)["pools"] == 6 and not run.exists()
    result = cli(*command)
    summary = json.loads(result.stdout)
    assert [each["name"] for each in summary["evaluation"]["judges"]] == ["base", "SFT-only", "outcome-only", "DeCert"]
    assert result.exit_code == 0 and "DeCert against base:" in result.stderr and "within noise" in result.stderr
    assert summary["run"]["counts"]["rows"]["held_out"] == summary["evaluation"]["pairs"] == 2
    assert summary["run"]["auditors"]["verifier"] and (run / "eval/eval.png").exists()
    kept_back = prompts_in(run / "held-out.jsonl")
    assert len(kept_back) == 2 and not any(prompt in call.prompt for prompt in kept_back for call in server.calls)
    assert len([call for call in server.calls_of("judge") if "Question" in call.prompt]) == 6
    server.kill()
    assert json.loads(cli(*command).stdout) == summary
    assert "other data or settings" in cli(*command, "--set", "selection.delta=0.1").stderr


def test_a_prompt_and_a_group_stay_on_one_side():
    rows = [
        pair(number, prompt=f"Question {number // 2}?", group=f"g{(number + 1) // 2 if number % 4 else -number}")
        for number in range(80)
    ]
    keys = held_out(survey(read_rows(rows)), 20, 0, "rows")
    sides = [[row.pool for row in read_rows(rows) if (row.pool.prompt_key() in keys) == side] for side in (True, False)]
    assert len(sides[0]) == 20 and not {pool.group for pool in sides[0]} & {pool.group for pool in sides[1]}
    assert (
        keys
        == held_out(survey(read_rows(rows[::-1])), 20, 0, "rows")
        != held_out(survey(read_rows(rows)), 20, 1, "rows")
    )


def test_prompts_of_the_test_data_are_not_trained_on(configure, small, run):
    done = decert.run(iter(PAIRS[:4]), run, configure(small), test=PAIRS[3:], max_tokens=4, skip_check=True)
    assert (done.evaluation.pairs, done.evaluation.left_out, done.judges["DeCert"].sft.rows) == (5, {}, 3)


def test_an_incomplete_build_is_not_trained_on_and_an_accepted_one_stays(server, configure, small, run, monkeypatch):
    server.answer = lambda call: error(400) if "Question 1" in call.prompt or "Question 2" in call.prompt else None
    rows = [pair(number) for number in range(5)]
    with pytest.raises(decert.DecertError, match="nothing is trained yet"):
        decert.run(rows, run, configure(small), **{**QUICK, "holdout": 1})
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(pipeline, "evaluate", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
        decert.run(rows, run, configure(small), **{**QUICK, "holdout": 1}, keep_going=True)
    server.answer, server.calls = lambda call: None, []
    assert decert.run(rows, run, configure(small), **{**QUICK, "holdout": 1}).evaluation.complete and not server.calls


def test_the_cap_holds_over_all_stages(server, configure, small, run):
    with pytest.raises(decert.DecertError, match="nothing is trained yet"):
        decert.run(PAIRS, run, configure({**small, **CENT_A_REPLY}), holdout=2, max_cost=2.9)
    spent = sum(call.body.get("n", 1) for call in server.calls) / 100
    assert 2.8 < spent <= 2.9 and (run / "check/sample/check.json").exists() and server.calls_of("judge")


def test_labels_optimise_the_auditors_first_and_only_a_winner_is_used(configure, small, run, monkeypatch):
    from decert.workflows.pipeline import auditors

    def optimize_prompt(role, *arguments, **options):
        report = decert.optimize_prompt(role, *arguments, **options, method="bootstrap")
        program = json.loads((path := run / f"programs/{role}.json").read_text())
        program["report"]["recommended"] = role == "matcher"
        path.write_text(json.dumps(program))
        return report

    monkeypatch.setattr(auditors, "optimize_prompt", optimize_prompt)
    labels = [labelled(number) for number in range(100, 130)]
    for _ in range(2):
        done = decert.run(PAIRS[:4], run, configure(small), labels=labels, budget=4, holdout=1, max_tokens=4)
        assert done.run.programs.keys() == {"matcher"} and len(list(run.glob("programs/*.json"))) == 3
    assert json.loads((run / "check/labels/check.json").read_text())["left_out"]["in_another_part"]


def test_vllm_is_stopped_while_training_runs_and_not_started_for_finished_stages(
    vllm, free_port, small, tiny_model, run
):
    settings = {"api_base": f"http://localhost:{free_port()}/v1", "vllm.judge_port": free_port(), "judges.0.samples": 4}
    config = decert.load_config(preset="vllm", overrides={**small, **settings})
    for _ in range(2):
        done = decert.run(PAIRS, run, config, serve=True, gpus=2, **QUICK)
    events = vllm()
    assert [(each["event"], each["judges"]) for each in events] == [
        ("start", 0),
        ("stop", 0),
        ("start", 2),
        ("stop", 2),
    ]
    assert [(each["arguments"][1], each["devices"]) for each in events[::2]] == [
        ("Qwen/Qwen3-8B", "0,1"),
        (tiny_model, "0,1"),
    ]
    assert len(events[-1]["models"]) == 3 and done.judges["DeCert"].sft.batch_size == 2


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (PAIRS[:1], {}, "too few prompts"),
        (PAIRS, {"holdout": 1.5}, "holdout: should be"),
        (PAIRS, {"measures": ["checklist"]}, "has a checklist"),
        (PAIRS, {"gpus": 0}, "gpus: should be"),
        (PAIRS, {"base": "/no/such/model"}, "could not be loaded"),
        (PAIRS, {"test": [pair(9, winner=None)]}, "winner: is missing"),
        (PAIRS, {"labels": PAIRS}, "no row has labels"),
        ([*PAIRS, pair(9, domain="law")], {}, "row 9: domain"),
    ],
)
def test_a_mistake_is_named_before_any_call(rows, options, message, server, configure, small, run):
    with pytest.raises(decert.InputError, match=message):
        decert.run(rows, run, configure(small), **options)
    assert not server.calls


@pytest.mark.parametrize("recipe", sorted(ROOT.glob("examples/**/*.yaml")), ids=lambda path: path.stem)
def test_each_example_recipe_can_be_estimated(recipe):
    rows = [{key: row[key] for key in ("prompt", "response_a", "response_b", "winner")} for row in read_lines(SAMPLE)]
    assert decert.estimate_run(rows[:5], config=decert.load_config(recipe)).usage["judge"].calls


def test_a_build_that_other_settings_replaced_is_made_again(server, configure, small, run, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(pipeline, "train", None)
        decert.run(PAIRS[:5], run, configure(small), **QUICK)
    server.answer = lambda call: error(400)
    with pytest.raises(decert.DecertError, match="nothing is trained yet"):
        decert.run(PAIRS[:5], run, configure({**small, "judges.0.temperature": 0.5}), **QUICK)
    assert decert.run(PAIRS[:5], run, configure(small), **QUICK).judges["DeCert"].sft.rows == 3


def test_held_out_pairs_keep_their_checklists(configure, small, run):
    reasons = {"overall_preference": -1, "human-checklist": ["Response 2 is poor."]}
    rows = [{"context": f"Question {n}?", "response1": "good", "response2": "poor", **reasons} for n in range(4)]
    done = decert.run(rows, run, configure(small), measures=["checklist"], **QUICK)
    assert done.evaluation.judges[0].figures["checklist_recall"].prompts == 2
