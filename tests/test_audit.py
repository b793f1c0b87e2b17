import csv
import json
import re
from pathlib import Path

import dspy
import pytest

import decert
from decert.data.source import SAMPLE
from decert.optimize.guard import Aborted
from decert.workflows.wording.of_runs import describe_audit
from tests.helpers import CENT_A_REPLY, block, certificate, judgment, labelled, pair, read_lines, shared, write_lines
from tests.stand_in import claim, error, extraction, replies

SOUND = "Response A is kind. Response B is curt. Response A has the sum."
RUBRIC = {"policies.desk": {name: {"weight": 1, "description": "It matters."} for name in ("facts", "tone")}}


def prose(number=0, rationale=SOUND, **fields):
    return pair(number, **{"rationale": rationale, "verdict": "A", **fields})


def review(run):
    with (run / "review.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def audited(rows, run, config):
    decert.audit(rows, run, config)
    return read_lines(run / "scores.jsonl")


def telling(server, **answers):
    server.answer = lambda call: replies(json.dumps(answers[call.role](call))) if call.role in answers else None


def test_a_labelled_file_gets_the_reference_scores_with_no_call(run):
    assert decert.audit(SAMPLE, run).usage == {}
    decert.build(SAMPLE, "built", exhaustive=True)
    for row, built in zip(read_lines(run / "scores.jsonl"), read_lines(Path("built/scores.jsonl")), strict=True):
        assert built.items() <= row.items()


def test_a_short_decisive_rationale_is_held_to_one_criterion_and_gets_full_marks(server, configure, run):
    [row] = audited([prose(domain="law", winner=None)], run, configure())
    assert (row["quality"], row["flags"], row["intervals"], row["right"]) == (1, [], {"overall": [1, 1]}, None)
    assert server.calls_of("verifier")[0].field("criteria").startswith("overall:")
    assert not any("is kind" in call.prompt for call in server.calls_of("analyzer"))


def test_a_rubric_holds_it_to_every_criterion(server, configure, run):
    said = claim("is kind", criterion="tone"), claim("is curt", "better", parents=[1], criterion="tone")
    telling(
        server,
        extractor=lambda call: extraction(*said),
        matcher=lambda call: {"matches": [{"issue": 1, "claim": 1, "match": "full"}]},
    )
    [row] = audited([prose(domain="general")], run, configure(RUBRIC))
    assert (row["margin"], row["flags"], row["sentence"]) == (
        0,
        ["too_little_argument"],
        "(It names no winner on facts.)",
    )


def test_each_fault_gets_its_own_flag_and_sentence_and_the_worst_come_first(server, configure, run):
    def extract(call):
        if "yet" in call.prompt:
            return extraction(claim("B is right", about="B", favors="B"), claim("yet Response A wins", "better"))
        if "prefer" in call.prompt:
            return extraction(claim("I prefer Response A", "better"))
        return extraction(*map(claim, call.field("rationale").split(". ")))

    def verify(call):
        is_thin = "is blue" in call.prompt
        return call.support(
            [
                "no" if "Invented" in text or "yet" in text or (is_thin and "better one" in text) else "yes"
                for text in call.items("claims")
            ]
        )

    def match(call):
        return {"matches": [] if "is long" in call.prompt else [{"issue": 1, "claim": 1, "match": "full"}]}

    telling(server, extractor=extract, verifier=verify, matcher=match)
    rows = [
        prose(0),
        prose(1, "Assistant 1 is blue."),
        prose(2, "Assistant 1 is long."),
        prose(3, "I prefer Assistant 1."),
        prose(4, "[[A]]", winner="B"),
        prose(5, swapped_rationale=SOUND, swapped_verdict="B"),
        prose(6, "Fine. Assistant B is right, yet Assistant A wins.", winner="B"),
        prose(7, "It is fine. Assistant 1 Invented a source. Good.", winner="B"),
    ]
    summary = decert.audit(rows, run, configure())
    assert [(line["id"], line["flag"], line["sentence"]) for line in review(run)] == [
        ("p7", "false_claim", "Assistant 1 Invented a source."),
        ("p6", "against_reasons", "Assistant B is right, yet Assistant A wins."),
        *[("p5", "order_flip", "(Its verdict changes when the responses are exchanged.)")] * 2,
        ("p3", "no_reasons", "I prefer Assistant 1."),
        ("p4", "no_reasons", "[[A]]"),
        ("p2", "missed_issue", "Only one is right."),
        ("p1", "too_little_argument", "Response A is the better one."),
        ("p0", "ok", ""),
    ]
    rates = {name: (rate.wrong, rate.judgments) for name, rate in summary.error_rates.items()}
    assert (rates["false_claim"], rates["no_reasons"], rates["flagged"], rates["unflagged"]) == (
        (1, 1),
        (1, 2),
        (4, 8),
        (0, 1),
    )


def test_a_certificate_whose_results_weigh_against_its_verdict_is_flagged(run):
    text = certificate(block(winner="B", why="B has it."), verdict="A")
    [row] = audited([labelled(judgments=[judgment(text)])], run, decert.load_config())
    assert (row["flags"], row["sentence"]) == (["against_reasons"], "B has it.")


def test_every_judgment_is_kept(configure, run):
    rows = [
        prose(0, verdict="tie", winner="tie"),
        labelled(1, judgments=[judgment(certificate(verdict="tie"))]),
        prose(2, issues=[], response_b="good 2"),
        prose(2, id="again", rationale=certificate(block("wit"))),
    ]
    tied, tied_certificate, no_issue, invalid = audited(rows, run, configure())
    for row in (tied, tied_certificate):
        assert (row["verdict"], row["soundness"], row["coverage"], row["decision_support"], row["quality"]) == (
            "tie",
            1,
            1,
            None,
            None,
        )
    assert (no_issue["status"], no_issue["soundness"], no_issue["coverage"], no_issue["decision_support"]) == (
        "scored",
        1,
        None,
        1,
    )
    assert (invalid["status"], invalid["flags"], invalid["verdict"], tied_certificate["right"]) == (
        "invalid",
        ["invalid"],
        "A",
        False,
    )


def test_a_fact_that_is_also_inferred_takes_the_product(server, configure, run):
    said = claim("is kind"), claim("is curt", parents=[1])
    telling(
        server,
        extractor=lambda call: extraction(*said),
        verifier=lambda call: call.support(["yes", "partial", "yes", "partial"]),
    )
    assert [each["support"] for each in audited([prose()], run, configure())[0]["claims"]] == [1, 0.25, 1]


@pytest.mark.parametrize("role", ["extractor", "analyzer", "verifier", "matcher"])
def test_a_failed_call_is_no_flag_and_no_pass_and_a_rerun_mends_it(role, server, configure, run):
    server.answer = lambda call: error(400) if call.role == role else None
    summary = decert.audit([prose()], run, configure())
    assert (
        not summary.complete and not summary.error_rates and [line["flag"] for line in review(run)] == ["not_audited"]
    )
    table = describe_audit(summary, run)
    assert re.search(r"unflagged +0\nnot audited +1\n", table), table
    server.answer = lambda call: None
    assert role in decert.audit([prose()], run, configure()).usage and review(run)[0]["flag"] == "ok"
    assert decert.audit(run / "pools.jsonl", run, configure()).usage == {}


def test_a_dry_run_and_a_cap(server, configure, run):
    rows, config = (
        [prose(n, f"{SOUND} Response B has {n}.") for n in range(6)],
        configure({**CENT_A_REPLY, "extractor.max_tokens": 10, "concurrency": 1}),
    )
    assert decert.estimate_audit(rows, run, config).usd == pytest.approx(0.24) and not server.calls
    summary = decert.audit(rows, run, config, max_cost=0.125)
    assert len(server.calls) <= 12 and "cap" in summary.stopped and 0 < summary.rows["audited"] < 6 == len(review(run))


def test_columns_and_names_of_the_users_own_and_cells_that_stay_text(server, cli, run):
    Path("mine.csv").write_text(
        "Key,Q,Left,Right,Why,Pick\n=1+1,Why?,good,poor,@Bob Invented it. Al is fine. Bob is not,2\n"
    )
    columns = "id=Key", "prompt=Q", "response_a=Left", "response_b=Right", "rationale=Why", "verdict=Pick"
    options = [word for each in columns for word in ("--column", each)]
    options += [
        "--label",
        "2=B",
        "--names",
        "Al",
        "Bob",
        "--set",
        "model=hosted_vllm/small",
        "--set",
        f"api_base={server.url}",
    ]
    result = cli("audit", "mine.csv", "-o", run, *options)
    [line] = review(run)
    assert result.exit_code == 0 and (line["id"], line["sentence"], line["verdict"]) == (
        "'=1+1",
        "'@Bob Invented it.",
        "B",
    )
    assert server.calls_of("extractor")[0].field("rationale").startswith("@Response B Invented it. Response A is")


def test_a_persons_notes_in_the_review_are_not_lost_and_folders_are_not_mixed(run):
    decert.audit([labelled()], run)
    (run / "review.csv").write_text("my notes")
    decert.audit([labelled()], run)
    assert [copy.read_text() for copy in run.glob("review.edited-*.csv")] == ["my notes"]
    for mixed in (lambda: decert.build([labelled()], run), lambda: decert.train(run, "judge")):
        with pytest.raises(decert.InputError, match="is the folder of `decert audit`"):
            mixed()


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("llmbar/Natural/evaluators/LLaMA2/CoT/result.json", "Output ("),
        ("judgebench/o1-mini-outputs.jsonl.gz", "Assistant A"),
    ],
)
def test_recorded_outputs_are_audited_in_the_order_that_their_judge_saw(file, name, server, configure, run):
    path = shared(f"data/{file}")
    telling(
        server,
        extractor=lambda call: extraction(
            claim(call.field("rationale").split("Response")[0] or "Response"), claim("Response")
        ),
    )
    decert.audit(path, run, configure(), limit=6)
    rows, pools = read_lines(run / "scores.jsonl"), read_lines(run / "pools.jsonl")
    assert [row["swapped"] for row in rows] == [False, True] * 6 and all(row["model"] for row in rows)
    shown = {call.field("response_a") for call in server.calls_of("verifier")}
    assert all({pool["response_a"], pool["response_b"]} <= shown for pool in pools)
    assert not any(name in call.prompt for call in server.calls_of("extractor"))
    for first, second in zip(rows[::2], rows[1::2], strict=True):
        assert ("order_flip" in first["flags"]) == (first["verdict"] != second["verdict"])


def test_llmbars_swapped_text_agrees_with_its_verdict_as_we_read_it():
    from decert.auditing.intake import take_in

    with take_in(
        shared("data/llmbar/Natural/evaluators/GPT-4/CoT/result.json"), decert.load_config(), None, None
    ) as rows:
        entries = [entry for dossier in rows.dossiers() for entry in dossier.entries]
    assert sum(f"Response {entry.verdict} is better" in entry.prose.text[-60:] for entry in entries) == 200


def test_rows_with_nothing_to_audit_are_named(run):
    with pytest.raises(decert.InputError, match="--column rationale=NAME"):
        decert.audit(write_lines(Path("rows.jsonl"), [pair()]), run)


def test_one_call_audits_one_judgment_and_prints_as_text(configure):
    found = decert.audit_judgment(
        "Why?", "<b>good", "poor", "Al Invented \x1b[2J<i>this.", configure(), names=["Al", "Bob"], winner="B"
    )
    assert found.flags[0] == "false_claim" and str(found).startswith(
        "Verdict A (wrong: the winner is B). Flags: false claim"
    )
    assert "\x1b" not in repr(found) and "&lt;b&gt;good" in found._repr_html_() and "<i>this" not in found._repr_html_()


def test_it_serves_as_a_dspy_metric(server, configure):
    class Stubborn(dspy.Module):
        def forward(self, question, **_):
            return dspy.Prediction(reasoning=f"{SOUND} Response B {question}", verdict="A" if question else "Both!")

    def example(question, **fields):
        return dspy.Example(question=question, response_a="good", response_b="poor", **fields).with_inputs("question")

    metric = decert.AuditMetric(configure(), fields={"prompt": "question"})
    examples = [example("errs.", winner="A"), example("errs.", winner="B"), example("Invented it.")]
    results = dspy.Evaluate(devset=examples, metric=metric, num_threads=2)(Stubborn()).results
    assert [score for *_, score in results] == pytest.approx([1, 1 / 3, 0])
    assert [metric(each, prediction, []) for each, prediction, _ in results] == [True, False, False]
    assert "false claim" in metric(*results[2][:2], None, "judge", None).feedback
    assert metric(examples[0], Stubborn()(question="")) == 1
    server.answer = lambda call: error(400)
    with pytest.raises(Aborted):
        metric(examples[0], Stubborn()(question="is new."))


def test_names_in_the_swapped_order_are_positions(configure, run):
    rows = [
        prose(n, "Left is kind.", verdict="Left", swapped_rationale=f"{side} is kind.", swapped_verdict=side)
        for n, side in enumerate(["Right", "Left"])
    ]
    found = audited(rows, run, configure({"data.names": ["Left", "Right"]}))
    assert ["order_flip" in row["flags"] for row in found] == [False, False, True, True]


def test_a_true_fact_that_does_not_follow_is_no_false_claim(server, configure, run):
    said = claim("is kind"), claim("is curt", parents=[1])
    telling(
        server,
        extractor=lambda call: extraction(*said),
        verifier=lambda call: call.support(["yes", "no", "yes", "yes"]),
    )
    assert audited([prose()], run, configure())[0]["flags"] == ["too_little_argument"]


def test_a_cycle_keeps_its_verdict(server, configure, run):
    telling(server, extractor=lambda call: extraction(claim("is kind", parents=[2]), claim("is curt", parents=[1])))
    [row] = audited([prose(verdict=None)], run, configure())
    assert (row["flags"], row["verdict"], row["right"]) == (["invalid"], "A", True)
