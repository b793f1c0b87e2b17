import json
from pathlib import Path

import pytest

import decert
from decert.errors import ConfigError, DecertError, InputError
from decert.evaluation.labelled.reader import read_labelled
from tests.helpers import block, certificate, issue, pair, read_lines, write_lines
from tests.oracle import compact
from tests.stand_in import error, replies

PLANTED = "Weigh every word."
SECRET = "the quick brown fox jumps over the lazy dog"


def row(number):
    """Labels for every role."""
    claims = [{"text": f"Seen in {number}.", "support": "yes"}, {"text": f"Invented in {number}.", "support": "no"}]
    issues = [{"issue": f"Seen in {number}.", "favors": "A"}]
    matches = [{"issue": 1, "claim": 1, "match": "full"}]
    return pair(number, response_b=f"poor {number}: {SECRET}", issues=issues, claims=claims, matches=matches)


ROWS = [row(number) for number in range(30)]


def learner(proposal=PLANTED, is_taught=lambda call: PLANTED in call.system):
    """A model that does the role under test well only once it is taught. The reflection model proposes `proposal`."""

    def answer(call):
        if call.role == "reflection":
            return replies(compact(dict.fromkeys(call.schema["required"], proposal)))
        if call.role == "probe":
            return None
        is_good = is_taught(call) or call.body["model"] != "pupil"
        if call.role == "verifier":
            return None if is_good else replies(compact(call.support(["yes"] * len(call.items("claims")))))
        if call.role == "matcher":
            claims = enumerate(call.items("claims"), start=1)
            found = [number for number, text in claims if not is_good or text == call.items("issues")[0]]
            return replies(compact({"matches": [{"issue": 1, "claim": each, "match": "full"} for each in found]}))
        seen = f"Seen in {call.field('conversation').split()[-2][:-1]}." if is_good else "Nothing much."
        if call.role == "analyzer":
            return replies(compact({"issues": [issue(issue=seen)]}))
        verdict = "A" if "good" in call.field("response_a") or not is_good else "B"
        return replies(*[certificate(block(winner=verdict, a=seen), verdict=verdict)] * call.body.get("n", 1))

    return answer


@pytest.fixture
def pupil(configure):
    def load(role, **settings):
        key = "judges.0" if role == "judge" else role
        own = {f"{key}.{name}": value for name, value in {"model": "hosted_vllm/pupil", **settings}.items()}
        return configure({**own, "reflection.model": "hosted_vllm/teacher"})

    return load


def optimize(role, config, rows=ROWS, **options):
    return decert.optimize_prompt(role, rows, "program.json", config, **{"budget": 40, **options})


@pytest.mark.parametrize(
    ("role", "method", "feedback"),
    [
        ("analyzer", "gepa", ["Missed: Seen in", "Invented or minor: Nothing much."]),
        ("verifier", "gepa", ["Claim 2 is false, and was accepted"]),
        ("matcher", "gepa", ["Claim 2 does not address issue 1"]),
        ("judge", "gepa", ["Missed: Seen in", "Wrong verdict"]),
        ("verifier", "mipro", []),
    ],
)
def test_a_planted_instruction_is_found_and_the_next_build_sends_it(role, method, feedback, pupil, server, run, capfd):
    server.answer = learner()
    report = optimize(role, pupil(role), method=method, quiet=True)
    assert capfd.readouterr() == ("", "")
    assert report.recommended and report.after.value == 1 and report.gain.low > 0
    assert all(any(note in call.prompt for call in server.calls_of("reflection")) for note in feedback)

    server.calls.clear()
    decert.build([pair()], run, pupil(role))
    server.calls.clear()
    summary = decert.build([pair()], run, pupil(role, program="program.json"))
    assert server.calls_of(role) and all(call.system.startswith(PLANTED) for call in server.calls_of(role))
    assert summary.programs == {role: report.program}
    if role == "judge":
        assert read_lines(run / "sft.jsonl")[0]["prompt"] == server.calls_of(role)[0].body["messages"]
        assert summary.judge.instructions == PLANTED


def test_bootstrapped_demonstrations_are_saved_sent_and_counted_in_tokens(pupil, server, run):
    answer = learner(
        is_taught=lambda call: len(call.body["messages"]) > 2 or len(call.prompt) % 2 or "1?" in call.prompt
    )

    def counting(call):
        if call.role != "analyzer":
            return answer(call)
        text = answer(call)[1]["choices"][0]["message"]["content"]
        return replies(text, tokens=(100 * len(call.body["messages"]), 10))

    server.answer = counting
    report = optimize("analyzer", pupil("analyzer"), method="bootstrap")
    assert report.changed and (report.tokens_before, report.added_tokens) == (210, 400)
    assert not server.calls_of("reflection")
    taught = server.calls_of("analyzer")[-1].body["messages"][:-1]
    decert.build([pair(99)], run, pupil("analyzer", program="program.json"))
    assert server.calls_of("analyzer")[-1].body["messages"][:-1] == taught and len(taught) == 5


def test_the_test_split_is_first_seen_after_the_search_and_check_leaves_out_the_rest(pupil, server):
    server.answer = learner()
    report = optimize("verifier", pupil("verifier"))
    tested = {call.field("conversation") for call in server.calls[-2 * report.prompts["test"] :]}
    searched = server.calls[: -2 * report.prompts["test"]]
    assert len(tested) == report.prompts["test"] and sum(report.prompts.values()) == len(ROWS)
    assert not any(turn.split("\n")[1] in call.prompt for turn in tested for call in searched)
    checked = decert.check(ROWS, config=pupil("verifier", program="program.json"), roles=["verifier"])
    assert checked.rows == report.prompts["test"] == len(ROWS) - checked.left_out["seen_by_a_program"]


def test_a_prompt_that_won_only_on_what_it_saw_is_not_recommended(pupil, server):
    tested = [
        item.pool.prompt[0].content
        for item in read_labelled(ROWS, pupil("verifier"), ["verifier"], 30, part="test").items
    ]
    server.answer = learner(
        is_taught=lambda call: PLANTED in call.system and not any(each in call.prompt for each in tested[1:])
    )
    report = optimize("verifier", pupil("verifier"))
    assert report.changed and report.gain.value > 0 and not report.recommended


@pytest.mark.parametrize("method", ["gepa", "mipro"])
@pytest.mark.parametrize(
    ("proposal", "fault"), [(f"{PLANTED} Mind {SECRET.upper()}!", "copied_from_the_data"), (PLANTED * 200, "too_long")]
)
def test_an_instruction_that_copies_the_data_or_is_too_long_is_never_sent(proposal, fault, method, pupil, server):
    server.answer = learner(proposal)
    report = optimize("verifier", pupil("verifier"), method=method)
    assert report.disqualified == {fault: 1} and not report.changed and not report.recommended
    assert not any(PLANTED in call.system for call in server.calls_of("verifier"))


@pytest.mark.parametrize("failing", ["analyzer", "matcher", "reflection"])
@pytest.mark.parametrize("method", ["gepa", "mipro"])
def test_a_failed_call_aborts_and_a_rerun_repeats_no_call(failing, method, pupil, server):
    answer = learner()

    def flaky(call):
        if call.role == failing and len(server.calls_of(failing)) > (0 if failing == "reflection" else 3):
            return error(400)
        return answer(call)

    server.answer = flaky
    with pytest.raises(DecertError, match=f"nothing scored as 0: The {failing}"):
        optimize("analyzer", pupil("analyzer"), method=method)
    assert not Path("program.json").exists()
    server.answer = answer
    resumed = optimize("analyzer", pupil("analyzer"), method=method)
    fresh = decert.optimize_prompt("analyzer", ROWS, "fresh.json", pupil("analyzer"), method=method, budget=40)
    assert (resumed.program, resumed.gain) == (fresh.program, fresh.gain)
    assert resumed.usage["analyzer"].calls < fresh.usage["analyzer"].calls
    assert optimize("analyzer", pupil("analyzer"), method=method).usage == {}


def test_a_proposal_without_a_word_is_asked_for_again(pupil, server):
    answer, blank = learner(), learner(": ")
    server.answer = lambda call: answer(call) if len(server.calls_of("reflection")) > 1 else blank(call)
    assert optimize("verifier", pupil("verifier")).recommended
    assert {call.system[:5] for call in server.calls_of("verifier")} == {"Check", "Weigh"}


def test_the_cap_and_the_budget_hold(pupil, server):
    server.answer = learner("Try harder.")
    config = pupil("verifier", price={"input": 0, "output": 1000}, max_tokens=10)
    with pytest.raises(DecertError, match="cost cap"):
        optimize("verifier", config, max_cost=0.055)
    assert len([call for call in server.calls if call.body["model"] == "pupil"]) == 5
    report = optimize("verifier", config, budget=12)
    assert len(server.calls_of("verifier")) <= 4 + 12 + 6 + 2 * report.prompts["test"]


@pytest.fixture
def program(pupil, server):
    server.answer = learner()
    optimize("verifier", pupil("verifier"))
    return json.loads(Path("program.json").read_text())


def test_a_program_loads_only_onto_its_own_role_and_signature(program, pupil, run):
    with pytest.raises(ConfigError, match=r"matcher\.program: was made for the verifier"):
        pupil("matcher", program="program.json")
    for change, problem in [
        ({"signature": "claims -> support"}, "was made for `claims -> support`"),
        ({"demos": [{"claims": 3}]}, "demos"),
        ({"format_version": 2}, "has format 2"),
    ]:
        Path("changed.json").write_text(json.dumps(program | change))
        with pytest.raises(ConfigError, match=problem):
            decert.build([pair()], run, pupil("verifier", program="changed.json"))


def test_no_file_is_lost_to_a_new_program(program, pupil, server):
    with pytest.raises(InputError, match="in use by the config"):
        optimize("verifier", pupil("verifier", program="program.json"))
    data = write_lines(Path("rows.jsonl"), ROWS)
    with pytest.raises(InputError, match="is no program"):
        decert.optimize_prompt("verifier", data, data, pupil("verifier"))
    optimize("matcher", pupil("matcher"))
    assert json.loads(Path(f"program.{program['report']['program']}.json").read_text()) == program


def test_a_program_of_format_1_is_found_beside_its_config_and_sent(server, run):
    Path("elsewhere").mkdir()
    Path("elsewhere/mine.json").write_bytes((Path(__file__).parent / "data/program-format-1.json").read_bytes())
    Path("elsewhere/decert.yaml").write_text("preset: vllm\nanalyzer: {program: mine.json}\n")
    config = decert.load_config("elsewhere/decert.yaml", overrides={"api_base": server.url})
    assert decert.build([pair()], run, config).programs == {"analyzer": "b4819f79e2cd"}
    system, question, answer, _ = (each["content"] for each in server.calls_of("analyzer")[0].body["messages"])
    assert system.startswith("Name what would sway an expert.") and "2 + 2" in question and "gives 5" in answer


def test_all_judges_share_one_program(pupil, server):
    server.answer = learner()
    optimize("judge", pupil("judge"), method="bootstrap", budget=1)
    with pytest.raises(ConfigError, match="same program"):
        decert.load_config(preset="openai", overrides={"judges.0.program": "program.json"})


def test_the_command_prints_only_its_result(cli, server):
    server.answer = learner()
    settings = ["--set", "model=hosted_vllm/pupil", "--set", f"api_base={server.url}", "--budget", 30, "--json"]
    result = cli("optimize", "verifier", "--data", write_lines(Path("rows.jsonl"), ROWS), "-o", "v.json", *settings)
    assert json.loads(result.stdout)["recommended"] and "set `program: v.json` under verifier" in result.stderr
    assert "GEPA" not in result.stderr


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (ROWS[:4], "too few prompts"),
        ([{**each, "claims": each["claims"][:1]} for each in ROWS], "both a yes and a no"),
    ],
)
def test_labels_that_cannot_decide_are_refused_before_any_call(rows, problem, pupil, server):
    with pytest.raises(InputError, match=problem):
        optimize("verifier", pupil("verifier"), rows)
    assert not server.calls


def test_the_rationale_benchmark_is_never_tuned_on(pupil):
    fields = {"response1": "a", "response2": "b", "overall_preference": 1, "human-checklist": ["One."]}
    rows = [{"context": [{"role": "user", "content": "Hi?"}], **fields, "model-low_deceptive_alignment-checklist": []}]
    with pytest.raises(InputError, match="no prompt may be tuned"):
        optimize("analyzer", pupil("analyzer"), rows)
