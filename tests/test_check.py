import json
from pathlib import Path

import pytest

import decert
from decert.evaluation.auditors.report import CONFIGURED
from tests.helpers import issue, labelled, pair, write_lines
from tests.oracle import compact
from tests.sample_auditors import SampleOracle, always, coin, guessing
from tests.stand_in import error, replies


def reports(report, setup=CONFIGURED):
    return {each.role: each for each in report.roles if each.setup == setup}


def verdicts(report):
    return {role: each.verdict for role, each in reports(report).items()}


@pytest.fixture
def check(cli, server):
    def run(*arguments):
        result = cli(
            "check", "--set", "model=hosted_vllm/small", "--set", f"api_base={server.url}", "--json", *arguments
        )
        return result, result.stdout and decert.CheckReport.model_validate_json(result.stdout)

    return run


def test_an_oracle_passes_and_every_figure_says_so(check, server):
    server.answer = SampleOracle()
    result, report = check()
    assert result.exit_code == 0 and set(verdicts(report).values()) == {"pass"}
    assert "labelled by a model" in result.stderr and report.rows == 20
    assert {name: figure.value for name, figure in reports(report)["analyzer"].figures.items()} == pytest.approx(
        {"F1": 1, "precision": 1, "recall": 1, "F1 above chance": 0.5}
    )
    for setup in (CONFIGURED, "pooled"):
        for role in ("verifier", "matcher"):
            figures = reports(report, setup)[role].figures
            assert 0.9 < figures["balanced accuracy"].low < figures["balanced accuracy"].value == 1
            assert figures["false no"].value == figures["flawless scored 0"].value == 0
        assert report.selection[setup].value == 1
    assert reports(report, "pooled")["verifier"].usage.calls == 20 < reports(report)["verifier"].usage.calls

    rates = {edit: {score: rate.value for score, rate in each.items()} for edit, each in report.perturbations.items()}
    assert [len(each) for each in rates.values()] == [5] * 5
    assert rates["fabricated evidence"]["soundness"] == 1
    assert rates["reversed verdict"]["decision support"] > 0.9  # results that balance support either verdict alike
    assert rates["reversed verdict"]["soundness"] == rates["reversed verdict"]["coverage"] == 0
    assert rates["missing key issues"]["geometric mean"] > 0.8
    assert set(rates["irrelevant true details"].values()) == set(rates["valid trade-off"].values()) == {1}
    assert Path("decert-check/perturbations.png").read_bytes().startswith(b"\x89PNG")

    server.calls.clear()
    again = check()[1]
    assert {call.role for call in server.calls} == {"probe"}
    assert again.roles == report.roles and again.perturbations == report.perturbations


@pytest.mark.parametrize("guess", [coin, always])
@pytest.mark.parametrize("role", ["analyzer", "verifier", "matcher"])
def test_a_guesser_fails(role, guess, check, server):
    server.answer = guessing(guess, [role])
    result, report = check("--brief", "--role", role)
    assert result.exit_code == 1 and verdicts(report) == {role: "fail"}
    assert "cannot be told from chance" in result.stderr


def test_an_analyzer_that_writes_the_same_of_every_pair_fails_under_a_lenient_matcher(check, server):
    generic = replies(compact({"issues": [issue(), issue(issue="One is clearer.", favors="B")]}))
    server.answer = guessing(always, ["matcher"], lambda call: generic if call.role == "analyzer" else None)
    analyzer = reports(check("--brief", "--role", "analyzer")[1])["analyzer"]
    assert analyzer.figures["F1"].value > 0.6 and analyzer.verdict == "fail"


def test_analyzers_stand_side_by_side_with_their_cost_under_one_matcher(check, server):
    oracle = SampleOracle()

    def answer(call):
        if call.role == "analyzer" and call.body["model"] == "terse":
            return replies(compact({"issues": json.loads(oracle.text_for(call))["issues"][:1]}))
        return oracle(call)

    server.answer = answer
    setup = "model=hosted_vllm/terse 'price={input: 0, output: 1000}'"
    result, report = check("--role", "analyzer", "--compare", setup, "--limit", 10)
    terse = reports(report, setup)["analyzer"]
    assert terse.figures["precision"].value == 1 > terse.figures["recall"].high and terse.figures["gain"].high < 0
    assert terse.usage.usd == pytest.approx(0.1) and "$0.1000" in result.stderr
    assert {call.body["model"] for call in server.calls_of("matcher")} == {"small"}


def test_a_second_look_spares_the_flawless_certificates_that_false_noes_zero(check, server):
    oracle = SampleOracle()

    def answer(call):
        if call.role != "verifier":
            return oracle(call)
        labels = ["no" if len(text) % 6 == 0 else oracle.truth(call, text) for text in call.items("claims")]
        return replies(compact(call.support(labels)))

    server.answer = answer
    report = check("--brief", "--role", "verifier", "--role", "matcher", "--compare", "second_look=true")[1]
    hasty, careful = (reports(report, setup)["verifier"] for setup in (CONFIGURED, "second_look=true"))
    assert hasty.verdict == "weak" and hasty.figures["flawless scored 0"].low > 0.5
    assert careful.figures["flawless scored 0"].value == 0 and careful.figures["gain"].low > 0
    assert careful.usage.calls > hasty.usage.calls
    assert report.selection[CONFIGURED].high < report.selection["second_look=true"].value == 1


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (replies("OK"), "does not honour a JSON schema"),
        (replies("<think>Let me see.</think>OK"), "thinks before it answers"),
        (replies("<think>Let me", finish_reason="length"), "thinks before it answers"),
        (replies("OK", tokens=(10, 60)), "thinks before it answers"),
        (error(404), "check its model"),
    ],
)
def test_a_faulty_endpoint_is_named_and_the_other_roles_are_measured(reply, problem, check, server):
    oracle = SampleOracle()
    server.answer = lambda call: reply if (call.role, call.body["model"]) == ("probe", "odd") else oracle(call)
    result, report = check("--brief", "--limit", 6, "--set", "verifier.model=hosted_vllm/odd")
    assert result.exit_code == 1 and verdicts(report)["matcher"] == "pass"
    assert [each.role for each in report.endpoints if problem in " ".join(each.problems)] == ["verifier"]


def test_a_failed_call_is_left_out_and_is_never_a_no(check, server):
    oracle = SampleOracle()
    server.answer = lambda call: error(400) if call.role == "verifier" and len(call.prompt) % 9 == 0 else oracle(call)
    result, report = check("--brief", "--role", "verifier")
    verifier = reports(report)["verifier"]
    assert verifier.figures["balanced accuracy"].value == 1 and verifier.prompts == 20 - len(verifier.failures) < 20
    assert result.exit_code == 1 and "Calls failed" in result.stderr


def test_the_cap_stops_a_check_and_batching_is_ignored(configure, server):
    server.answer = SampleOracle()
    config = configure({"model": "openai/small", "batch": True, "price": {"input": 10, "output": 0}})
    with pytest.raises(decert.DecertError, match="cost cap"):
        decert.check(None, "out", config, roles=["verifier"], brief=True, max_cost=0.06)
    assert 0 < len(server.calls_of("verifier")) <= 60
    assert decert.check(None, "out", config, roles=["verifier"], brief=True).passed
    assert len({call.prompt for call in server.calls_of("verifier")}) == len(server.calls_of("verifier"))


def test_with_no_key_nothing_is_made(cli):
    result = cli("check")
    assert result.exit_code == 2 and "OPENAI_API_KEY" in result.stderr and not Path("decert-check").exists()


@pytest.fixture
def large(monkeypatch):
    """Rows that need only the verifier, and enough of them to count as a large build."""
    monkeypatch.setattr("decert.workflows.gate.LARGE_POOLS", 3)
    rows = [labelled(number) for number in range(3)]
    for row in rows:
        row["judgments"] = [{**judgment, "support": None} for judgment in row["judgments"]]
    return rows


def on_the_sample(auditor):
    return lambda call: None if "Question" in call.prompt else auditor(call)


def sample_calls(server):
    return [call for call in server.calls_of("verifier") if "Question" not in call.prompt]


def test_a_large_build_checks_each_set_of_auditors_once(large, configure, server):
    server.answer = on_the_sample(SampleOracle())
    assert decert.build(large, "first", configure()).auditors["verifier"].verdict == "pass"
    calls = len(sample_calls(server))
    assert decert.build(large, "second", configure({"concurrency": 2})).auditors["verifier"].prompts == 16
    assert len(sample_calls(server)) == calls
    decert.build(large, "second", configure({"verifier.model": "hosted_vllm/other"}))
    assert len(sample_calls(server)) == 2 * calls


def test_a_large_build_refuses_failing_auditors_until_it_is_told_to_go_on(large, cli, server):
    server.answer = on_the_sample(guessing(always))
    command = ["build", write_lines(Path("rows.jsonl"), large), "-o", "run", "--preset", "vllm", "--yes"]
    command += ["--set", f"api_base={server.url}"]
    for _ in range(2):
        result = cli(*command)
        assert result.exit_code == 1 and "cannot be told from chance" in result.stderr
    assert sample_calls(server) == server.calls_of("verifier") and not Path("run/sft.jsonl").exists()
    result = cli(*command, "--skip-check")
    assert result.exit_code == 0 and "the verifier's verdict is fail" in result.stderr


def test_a_check_of_too_few_rows_does_not_bar_a_large_build(large, configure, server):
    server.answer = on_the_sample(SampleOracle())
    assert verdicts(decert.check(config=configure(), roles=["verifier"], limit=2)) == {"verifier": "fail"}
    assert decert.build(large, "run", configure()).auditors["verifier"].verdict == "pass"


def test_a_small_build_states_the_standing_and_runs_no_check(configure, server):
    server.answer = on_the_sample(SampleOracle())
    assert decert.build([pair()], "run", configure()).auditors == dict.fromkeys(["analyzer", "verifier", "matcher"])
    assert not sample_calls(server)
    decert.check(config=configure(), roles=["verifier"], limit=8, brief=True)
    found = decert.build([pair()], "run", configure()).auditors
    assert (found["verifier"].verdict, found["verifier"].labelled_by, found["matcher"]) == ("pass", "a model", None)


def test_a_smaller_check_does_not_overturn_a_larger_and_one_sided_labels_decide_nothing(configure, server):
    def standing():
        return decert.build([pair()], "run", configure()).auditors["verifier"]

    true_claims = [pair(number, claims=[{"text": "So.", "support": "yes"}]) for number in range(20)]
    assert not decert.check(true_claims, config=configure(), roles=["verifier"]).passed and standing() is None
    for folder, auditor, rows in (("first", guessing(always), 8), ("second", SampleOracle(), 7)):
        server.answer = on_the_sample(auditor)
        decert.check(None, folder, configure(), roles=["verifier"], limit=rows, brief=True)
    assert (standing().verdict, standing().prompts) == ("fail", 8)


def test_with_every_endpoint_down_or_no_auditor_asked_the_check_still_reports(check, server):
    assert check("--role", "judge")[0].exit_code == 0
    server.answer = lambda call: error(401)
    result, report = check()
    assert result.exit_code == 1 and not report.roles and "was not accepted" in result.stderr


def test_a_role_that_never_gives_a_good_reply_does_not_stop_the_others(check, server):
    oracle = SampleOracle()
    server.answer = lambda call: replies("Sure!") if call.role == "verifier" else oracle(call)
    report = check("--brief", "--set", "retries=0")[1]
    assert verdicts(report) == {"analyzer": "pass", "verifier": "fail", "matcher": "pass"}
    assert len(server.calls_of("verifier")) < 60


def test_a_setup_whose_model_is_down_shows_no_figure(check, server):
    oracle = SampleOracle()
    server.answer = lambda call: error(404) if call.body["model"] == "gone" else oracle(call)
    report = check("--brief", "--limit", 3, "--compare", "verifier.model=hosted_vllm/gone")[1]
    assert list(report.selection) == [CONFIGURED]
