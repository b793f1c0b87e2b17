"""Judges that are asked live, and the measures of their reasons."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import decert
from decert.evaluation.issue_match import Pairing
from decert.evaluation.judges.rationale import retrieval_scores
from decert.folders.judge import JudgeFolder
from tests.helpers import CENT_A_REPLY, block, certificate, issue, pair, read_lines, shared, write_lines
from tests.stand_in import error, replies, verdict_of

PAIRS = [pair(number) for number in range(8)]
TWO = ["hosted_vllm/small", "hosted_vllm/other"]


def values(judge):
    return {name: figure.value for name, figure in judge.figures.items()}


def served(server, *judges):
    server.models = {f"decert-{JudgeFolder(judge).weights}": "base" for judge in judges}
    return server.url


def test_every_judge_sees_both_orders_and_decodes_alike(server, configure):
    server.answer = lambda call: verdict_of("A") if call.body["model"] == "other" else None
    report = decert.evaluate(PAIRS, TWO, config=configure({"judges.0.temperature": 1.3}))
    fair, biased = map(values, report.judges)
    assert (fair["position_consistent_accuracy"], biased["accuracy"], biased["swap_agreement"]) == (1, 1, 0)
    decodings = {
        (each["temperature"], each["top_p"], each["max_tokens"], "n" in each, "structured_outputs" in each)
        for each in (call.body for call in server.calls_of("judge"))
    }
    assert len(server.calls_of("judge")) == 32 and decodings == {(0, 1, 2048, False, False)}
    assert "position_consistent_accuracy" in report.comparisons[0].beyond_noise


def test_the_judge_is_asked_in_the_words_of_sampling(server, configure, run):
    decert.build([pair()], run, configure())
    sampled = server.calls_of("judge")[0].body["messages"]
    decert.evaluate([pair()], config=configure())
    assert sampled in [call.body["messages"] for call in server.calls[-2:]]


def test_a_verdict_counts_without_a_valid_certificate(server, configure):
    server.answer = lambda call: replies(f"I like it. [[{'A' if 'good' in call.field('response_a') else 'B'}]]")
    found = values(decert.evaluate(PAIRS, config=configure()).judges[0])
    assert (found["position_consistent_accuracy"], found["valid_certificates"]) == (1, 0)


def test_replies_that_were_cut_off_before_a_verdict_are_counted(server, configure):
    endings = {"Question 0": "length", "Question 1": "stop"}
    server.answer = lambda call: next(
        (replies("Hm", finish_reason=why) for key, why in endings.items() if key in call.prompt), None
    )
    [judge] = decert.evaluate(PAIRS, config=configure()).judges
    assert (judge.no_verdict, judge.cut_off) == (4, 2)


def test_a_failed_call_is_wrong_and_shown_until_a_rerun_mends_it(server, cli):
    server.answer = lambda call: error(400, "No.") if "Question 3" in call.prompt else None
    command = "eval", write_lines(Path("rows.jsonl"), PAIRS), "--judge", TWO[0], "--api-base", server.url, "--json"
    result = cli(*command)
    assert (result.exit_code, json.loads(result.stdout)["accuracy"]) == (1, 7 / 8) and "p3: The judge" in result.stderr
    server.answer, server.calls = lambda call: None, []
    result = cli(*command)
    assert (result.exit_code, json.loads(result.stdout)["accuracy"], len(server.calls)) == (0, 1, 2)


def test_the_verdicts_of_an_evaluation_serve_as_predictions(server, configure):
    server.answer = lambda call: verdict_of("B") if "Question 1" in call.prompt else None
    [live] = decert.evaluate(PAIRS, config=configure()).judges
    [again] = decert.evaluate(PAIRS, predictions=live.verdicts).judges
    assert values(again).items() < values(live).items() and values(again)["swap_agreement"] == 7 / 8


def test_what_a_judge_was_trained_on_is_left_out_for_all(server, configure, trained):
    rows = [pair(0, prompt="  QUESTION 0? ", response_a="good, and new"), *PAIRS[1:]]
    options = {"config": configure(), "api_base": served(server, trained)}
    report = decert.evaluate(rows, [TWO[0], trained], **options)
    assert (report.pairs, report.left_out, [each.overlap for each in report.judges]) == (4, {"overlap": 4}, [0, 4])
    assert decert.evaluate(rows, trained, keep_overlap=True, **options).pairs == 8
    with pytest.raises(decert.InputError, match="no pair is left"):
        decert.evaluate(rows[:4], trained, **options)


def test_a_folder_that_does_not_say_what_it_saw_opens_and_says_so(server, trained, cli):
    summary = json.loads((shutil.copytree(trained, Path("old")) / "judge.json").read_text())
    del summary["data"], summary["prompt"]["tuned_on"]
    Path("old/judge.json").write_text(json.dumps(summary))
    result = cli(
        "eval", write_lines(Path("rows.jsonl"), PAIRS), "--judge", "old", "--api-base", served(server, trained)
    )
    assert result.exit_code == 0 and "no overlap could be found" in result.stderr


def test_helpsteer3_by_name_is_its_validation_split(monkeypatch, configure):
    row = {"context": "Why?", "response1": "good", "response2": "poor", "overall_preference": -2}
    Path("validation.jsonl.gz").write_bytes(gzip.compress(json.dumps(row).encode()))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file, **__: Path(file).name)
    report = decert.evaluate("helpsteer3", config=configure())
    assert (report.data, report.accuracy, report.official) == ("helpsteer3 (validation)", 1, None)


def test_a_dry_run_counts_the_calls_and_a_cap_stops_with_no_score(server, configure):
    config = configure({**CENT_A_REPLY, "examiner.max_tokens": 10})
    estimate = decert.estimate_evaluation(PAIRS, config=config, measures=["flaws"])
    assert {role: usage.calls for role, usage in estimate.usage.items()} == {"judge": 16, "examiner": 8}
    assert estimate.usd == pytest.approx(0.24) and not server.calls and not Path("decert-eval").exists()
    with pytest.raises(decert.DecertError, match="cost cap"):
        decert.evaluate(PAIRS, config=config, max_cost=0.055)
    assert len(server.calls) == 5 and not Path("decert-eval/eval.json").exists()
    with pytest.raises(decert.InputError, match="nobody is here to ask"):
        decert.evaluate(PAIRS, config=configure({"price": {"input": 9000, "output": 9000}}))


def test_certificate_scores_are_a_builds_and_an_invalid_one_gets_0(server, configure, run):
    def answer(call):
        if call.role == "analyzer" and "Question 2" in call.prompt:
            return replies('{"issues":[]}')
        return replies("[[A]]") if call.role == "judge" and "Question 1" in call.prompt else None

    server.answer = answer
    decert.build([pair(0)], run, configure(), exhaustive=True)
    built = read_lines(run / "scores.jsonl")[0]
    [judge] = decert.evaluate(PAIRS[:3], config=configure(), measures=["certificate"]).judges
    for name in ("soundness", "coverage", "decision_support", "quality"):
        assert (judge.figures[name].value, judge.figures[name].prompts) == (pytest.approx(built[name] / 2), 2)


def test_an_auditors_failure_is_no_score(server, configure):
    server.answer = lambda call: error(400) if call.role == "verifier" and "Question 1" in call.prompt else None
    report = decert.evaluate(PAIRS[:3], config=configure(), measures=["certificate"])
    [judge] = report.judges
    assert not report.complete and [each.id for each in judge.unmeasured] == ["p1"]
    assert (report.accuracy, values(judge)["soundness"], judge.figures["soundness"].prompts) == (1, 1, 2)


@pytest.mark.parametrize(
    ("matches", "expected"),
    [
        ([[1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0]], (2 / 4, 2 / 3, (1 + 2 / 3) / 3)),
        ([[1, 1], [1, 0]], (1, 1, 1)),
        ([[1, 1, 1]], (1 / 3, 1, 1)),
        ([[0, 0.5]], (1 / 4, 1 / 2, 1 / 8)),
        ([[], []], (0, 0, 0)),
    ],
)
def test_precision_recall_and_average_precision(matches, expected):
    assert tuple(retrieval_scores(Pairing(np.array(matches, dtype=float))).values()) == pytest.approx(expected)


def test_a_checklist_reaches_the_matcher_and_never_the_judge(server, configure):
    report = decert.evaluate(
        shared("data/helpsteer3/checklists.jsonl"), config=configure(), measures=["checklist"], limit=6
    )
    sizes = [len(call.items("issues")) for call in server.calls_of("matcher")]
    assert values(report.judges[0])["checklist_recall"] == pytest.approx(np.mean([1 / size for size in sizes]))
    points = {point for call in server.calls_of("matcher") for point in call.items("issues")}
    assert len(sizes) == 6 and not any(point in call.prompt for point in points for call in server.calls_of("judge"))


def test_flaw_rates_are_shares_of_the_claims(configure):
    found = values(decert.evaluate(PAIRS, config=configure(), measures=["flaws"]).judges[0])
    assert (found["flaw_non_sequitur"], found["flaw_one_sided_praise"]) == (pytest.approx(1 / 3), 0)


def test_a_judge_that_reads_adapts_to_an_edit_and_one_that_does_not_goes_stale(server, configure):
    def answer(call):
        if call.role == "judge":
            has_noticed = call.body["model"] == "small" and "mended" in call.prompt
            return replies(certificate(block(b=f"Response B is {'mended' if has_noticed else 'poor'}.")))
        if call.role == "verifier":  # of pair 0, it does not find that the issue is gone
            return replies(json.dumps(call.support(["yes", "yes" if "Question 0" in call.prompt else "no"])))
        if call.role == "matcher":
            point = 2 if "mended" in call.field("claims") else 1
            return replies(json.dumps({"matches": [{"issue": point, "claim": 2, "match": "full"}]}))
        return None

    server.answer = answer
    rows = [*PAIRS[:3], pair(3, response_b="nothing to edit"), pair(4, issues=[])]
    reading, blind = map(values, decert.evaluate(rows, TWO, config=configure(), measures=["counterfactual"]).judges)
    assert (reading["evidence_adaptation"], reading["stale_rationale"], reading["edits_confirmed"]) == (1, 0, 0.5)
    assert (blind["evidence_adaptation"], blind["stale_rationale"], len(server.calls_of("editor"))) == (0, 1, 4)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([pair(winner=None)], {}, "row 1: winner: is missing"),
        ([pair(domain="law")], {}, "'law' has no policy"),
        ([pair(issues=[issue(criterion="wit")])], {}, "'wit' is not in the policy"),
        (PAIRS, {"measures": ["wit"]}, "measure: should be"),
        (PAIRS, {"measures": ["checklist"]}, "no row has a checklist"),
        (PAIRS, {"judges": "gpt-4o"}, "is no judge folder, and no model"),
        (PAIRS, {"judges": "."}, "holds no finished judge"),
        (PAIRS, {"judges": "openai/gpt-4o", "grammar": True}, "a grammar needs"),
        (PAIRS, {"judges": [TWO[0], "openai/gpt-4o"]}, "OPENAI_API_KEY is not set"),
        (PAIRS, {"max_tokens": 0}, "max_tokens"),
    ],
)
def test_a_mistake_is_named_before_any_call(rows, options, message, server, configure):
    with pytest.raises(decert.InputError, match=message):
        decert.evaluate(rows, config=configure(), **options)
    assert not server.calls


def test_a_private_judges_pairs_do_not_go_to_the_default_auditors(trained, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    with pytest.raises(decert.InputError, match="would send the same text to OpenAI"):
        decert.estimate_evaluation(PAIRS, trained, measures=["certificate"])


def test_a_later_judges_wrong_name_costs_nothing(server, configure):
    server.answer = lambda call: error(404) if call.body["model"] == "other" else None
    with pytest.raises(decert.InputError, match="check its model"):
        decert.evaluate(PAIRS, TWO, config=configure())
    assert not server.calls_of("judge")


def test_other_weights_in_the_same_folder_are_asked_anew(tiny_model, trained):
    for source in (tiny_model, decert.export(trained, "merged")):
        shutil.copytree(source, "model", dirs_exist_ok=True, ignore=shutil.ignore_patterns("judge.json"))
        assert decert.evaluate(PAIRS[:1], "local/model", max_tokens=2).usage["judge"].calls == 2
