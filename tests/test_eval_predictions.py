"""The figures of an evaluation, from verdicts that are given."""

import json
from itertools import product
from pathlib import Path
from random import Random

import numpy as np
import pytest
from scipy.stats import binomtest

import decert
from decert.data.reader import read_rows
from decert.evaluation import intervals
from tests.helpers import pair, shared, write_lines


def scored(rows, *verdicts, **options):
    """Each of `verdicts` is one judge's, with two letters a pair. A dash is no verdict."""
    ids = [row.pool.id for row in read_rows(rows)]
    predictions = {
        f"judge {number}": [
            {"id": name, "verdict": first.strip("-") or None, "swapped_verdict": second.strip("-") or None}
            for name, (first, second) in zip(ids, letters, strict=False)
        ]
        for number, letters in enumerate(verdicts)
    }
    return decert.evaluate(rows, predictions=predictions, **options)


def rm_bench(*domains):
    styles = {"chosen": ["c0", "c1", "c2"], "rejected": ["r0", "r1", "r2"]}
    return [{"id": 1, "prompt": f"Question {index}?", "domain": name, **styles} for index, name in enumerate(domains)]


def test_o1_mini_gets_judgebenchs_own_score(cli):
    data, predictions = shared("data/judgebench/gpt.jsonl.gz"), shared("data/judgebench/o1-mini-predictions.jsonl")
    result = cli("eval", data, "--predictions", predictions, "--json")
    report = json.loads(result.stdout)
    assert (round(report["official"], 4), report["position_consistent_accuracy"]) == (0.6571, 0.58)
    assert report["judges"][0]["by_domain"].keys() == {"knowledge", "reasoning", "math", "code"}
    assert result.exit_code == 0 and "JudgeBench score" in result.stderr


def test_judgebenchs_own_outputs_are_read_with_the_second_order_turned_back():
    outputs, predictions = (
        shared(f"data/judgebench/o1-mini-{name}") for name in ("outputs.jsonl.gz", "predictions.jsonl")
    )
    first, second = decert.evaluate(outputs, predictions=[outputs, predictions]).judges
    assert first.figures == second.figures and (first.unknown_ids, second.unknown_ids) == (0, 350 - 59)


@pytest.mark.parametrize(
    ("subset", "model"), list(product(["Natural", "Adversarial/GPTInst", "Adversarial/GPTOut"], ["GPT-4", "LLaMA2"]))
)
def test_llmbars_recorded_verdicts_give_its_statistics(subset, model):
    folder = shared(f"data/llmbar/{subset}/evaluators/{model}/CoT")
    [judge] = decert.evaluate(shared(f"data/llmbar/{subset}/dataset.json"), predictions=folder / "result.json").judges
    theirs = json.loads((folder / "statistics.json").read_text())
    names = {"correct_False": "accuracy", "correct_True": "swapped_accuracy", "correct_average": "official"}
    for key, name in {**names, "correct_both": "position_consistent_accuracy", "equal": "swap_agreement"}.items():
        assert 100 * judge.figures[name].value == pytest.approx(float(theirs[key].split()[-1].rstrip("%")), abs=0.01)


def test_the_denominator_is_fixed_and_two_missing_verdicts_do_not_agree():
    report = scored([pair(number) for number in range(6)], ["AA", "AB", "BB", "--", "-A"])
    [judge] = report.judges
    assert (report.accuracy, report.swap_agreement, report.position_consistent_accuracy) == (2 / 6, 2 / 6, 1 / 6)
    assert (judge.no_verdict, [each.id for each in judge.failures], report.official) == (3, ["p5"], None)


def test_every_row_is_kept_as_it_is_but_ties():
    rows = [
        pair(0),
        pair(0, id="again"),
        pair(0, id="other", winner="B"),
        pair(1, response_b="good 1"),
        pair(2, winner="tie"),
    ]
    report = scored(rows, ["AA"] * 5)
    assert (report.pairs, report.prompts, report.accuracy, report.left_out) == (4, 2, 3 / 4, {"tie": 1})


def test_rm_bench_is_the_mean_of_four_domains_with_safety_pooled():
    plainer_loses = ["AA" if chosen >= rejected else "BB" for chosen, rejected in product(range(3), repeat=2)]
    rows = rm_bench("chat", "code", "math", "safety-refuse", "safety-response")
    report = scored(rows, plainer_loses + ["AA"] * 9 + ["AB"] * 9 + ["AA"] * 9 + ["BB"] * 9)
    [judge] = report.judges
    assert report.official == pytest.approx((2 / 3 + 1 + 0.5 + 0.5) / 4) and report.prompts == 5
    assert [judge.by_domain["chat"][f"official_{level}"].value for level in ("hard", "normal", "easy")] == [0, 1, 1]


def test_rm_bench_has_no_overall_score_without_a_domain_and_rewards_no_position():
    report = scored(rm_bench("chat", "code", "safety-refuse"), ["AB"] * 27)
    assert report.official is None and report.judges[0].by_domain["code"]["official"].value == 0.5
    assert 0.2 < report.accuracy < 0.8


def test_the_public_files_of_rm_bench_and_llmbar_are_read_as_folders():
    for name, pairs, domains in (
        ("rm-bench", 810, {"chat", "code", "safety"}),
        ("llmbar", 239, {"Natural", "GPTInst", "GPTOut"}),
    ):
        report = scored(shared(f"data/{name}"), ["AA"] * pairs)
        assert (report.pairs, report.judges[0].by_domain.keys()) == (pairs, domains)
    subsets = [figures["official"].value for figures in report.judges[0].by_domain.values()]
    assert report.official == pytest.approx(sum(subsets) / 3)


def test_intervals_are_by_prompt():
    verdicts = ["AA"] * 100 + ["BB"] * 100
    apart = scored([pair(number) for number in range(200)], verdicts).judges[0].figures["accuracy"]
    rows = [pair(number, prompt=f"Question {number // 20}?") for number in range(200)]
    together = scored(rows, verdicts).judges[0].figures["accuracy"]
    assert together.prompts == 10 and together.high - together.low > 4 * (apart.high - apart.low)


def test_two_judges_get_a_plot_and_a_paired_test_that_agrees_with_mcnemars():
    rows, first = [pair(number) for number in range(100)], ["AA"] * 50 + ["BB"] * 50
    report = scored(rows, first, ["BB"] * 4 + ["AA"] * 62 + ["BB"] * 34, ["BB"] * 10 + ["AA"] * 54 + ["BB"] * 36)
    clear, unclear, _ = report.comparisons
    assert clear.gains["accuracy"].p_value == pytest.approx(binomtest(4, 20).pvalue, abs=0.006)
    assert "accuracy" in clear.beyond_noise and not unclear.beyond_noise
    assert report.accuracy is None and Path("decert-eval/eval.png").read_bytes().startswith(b"\x89PNG")


def test_equal_judges_seldom_differ_beyond_noise():
    random, rate = Random(0), intervals.share("right", "wrong")

    def tossed(size):
        return np.array([(right, 1 - right) for right in (random.random() < 0.6 for _ in range(size))], dtype=float)

    gains = [intervals.tested_gain(rate, ["right", "wrong"], tossed(size), tossed(size)) for size in [8, 30, 200] * 100]
    assert sum(gain.is_beyond_noise for gain in gains) <= 15


def test_names_stay_text_in_the_plot_and_the_terminal(cli):
    write_lines(Path("rows.jsonl"), [pair(0, domain="$\\frac$"), pair(1, domain="\x1b[2J")])
    for name in ("_a$^$.jsonl", "b.jsonl"):
        write_lines(Path(name), [{"id": "p0", "verdict": "A", "swapped_verdict": "A"}])
    result = cli("eval", "rows.jsonl", "--predictions", "_a$^$.jsonl", "--predictions", "b.jsonl")
    assert result.exit_code == 0 and "\x1b" not in result.stderr and "within noise" in result.stderr


def test_predictions_may_come_from_a_spreadsheet():
    Path("mine.csv").write_text("\ufeffID;Verdict;Swapped_Verdict\r\np0;a;A\r\np1;tie;\r\n", encoding="utf-8")
    assert decert.evaluate([pair(0), pair(1)], predictions="mine.csv").position_consistent_accuracy == 0.5


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([{"id": "p0", "verdict": "A"}], "line 1: swapped_verdict: is missing"),
        ([{"id": "p0", "winner": "A", "swapped_verdict": "A"}], "line 1: verdict: is missing"),
        ([{"id": "p0", "verdict": 1, "swapped_verdict": "A"}], "line 1: verdict: Input should be 'A' or 'B'"),
        ([{"id": "p0", "verdict": "A", "swapped_verdict": "A"}] * 2, "line 2: id: 'p0' has two predictions"),
        ([{"id": "q", "verdict": "A", "swapped_verdict": "A"}], "none of its ids"),
        ([], "there are no rows"),
    ],
)
def test_bad_predictions_are_named(predictions, message):
    with pytest.raises(decert.InputError, match=message):
        decert.evaluate([pair()], predictions=write_lines(Path("mine.jsonl"), predictions))
