"""`decert judge` and `Judge`."""

import asyncio
import json
from pathlib import Path

import pytest

import decert
from decert.certificate.parser import read_verdict
from decert.errors import EndpointError
from tests.helpers import CENT_A_REPLY, STEM, block, certificate, pair, read_lines, write_lines
from tests.stand_in import error, replies, verdict_of

PAIR = "Which?", "poor", "good"


def answering(server, **by_order):
    """Replies as they are for the original order, and for the swapped one."""

    def answer(call):
        if call.role == "judge":
            return replies(*by_order["original" if call.field("response_a") == "poor" else "swapped"])
        return None

    server.answer = answer


def whole(verdict, **fields):
    """On every criterion, so that its verified margin can be positive."""
    return certificate(*(block(name, verdict, **fields) for name in STEM.criteria), verdict=verdict)


@pytest.mark.parametrize(
    ("text", "finish_reason", "verdict"),
    [
        ("Plainly the second. [[B]]", "stop", "B"),
        ("<answer>[[A]]</answer> and so on and on", "length", "A"),
        (certificate(block("wit"), verdict="B"), "stop", "B"),
        ('<criterion name="x"><obs>It never closes.\n<answer>[[B]]</answer>', "stop", "B"),
        ("<think>Perhaps <answer>[[A]]</answer>", "length", None),
        ("It says [[A]], which is odd.", "stop", None),
        ("<answer>[[A]]</answer><answer>[[B]]</answer>", "stop", None),
        ("<answer>[[tie]]</answer>", "stop", None),
    ],
)
def test_a_verdict_is_read_from_what_is_no_certificate(text, finish_reason, verdict):
    assert read_verdict(text, finish_reason) == verdict


def test_both_orders_agree_on_the_rows_own_response(server, configure):
    ruling = decert.Judge(config=configure())(*PAIR)
    assert (ruling.verdict, ruling.status, ruling.orders_agree, len(server.calls)) == ("B", "decided", True, 2)
    assert not ruling.certificate_swapped and decert.parse_certificate(ruling.certificate, STEM).verdict == "B"


def test_orders_that_disagree_give_no_verdict_and_say_so(server, configure):
    server.answer = lambda call: verdict_of("A")
    ruling = decert.Judge(config=configure())(*PAIR)
    assert (ruling.verdict, ruling.status, ruling.reason) == (None, "split", "the two orders disagree")
    assert (ruling.original_verdict, ruling.swapped_verdict, ruling.orders_agree) == ("A", "B", False)
    alone = decert.Judge(config=configure(), both_orders=False)(*PAIR)
    assert (alone.verdict, alone.orders_agree) == ("A", None)


def test_samples_vote_and_the_audit_can_overrule_them(server, configure):
    invented = whole("A", a="Invented."), whole("B", a="Invented.")
    answering(server, original=[invented[0], invented[0], whole("B")], swapped=[invented[1], invented[1], "Hm."])
    assert decert.Judge(config=configure(), samples=3)(*PAIR).verdict == "A"
    assert {(call.role, call.body["n"], call.body["temperature"]) for call in server.calls} == {("judge", 3, 1)}
    ruling = decert.Judge(config=configure(), samples=3, choose="audit")(*PAIR)
    assert (ruling.verdict, ruling.certificate, ruling.quality, ruling.orders_agree) == ("B", whole("B"), 1, False)


def test_with_no_issue_to_rank_by_the_samples_vote(server, configure):
    server.answer = lambda call: replies('{"issues":[]}') if call.role == "analyzer" else None
    ruling = decert.Judge(config=configure(), samples=4, choose="audit")(*PAIR)
    assert (ruling.verdict, ruling.quality) == ("B", None) and not server.calls_of("matcher")


@pytest.mark.parametrize(
    ("write", "status"),
    [
        (whole, "decided"),
        (lambda verdict: whole(verdict, a="Invented."), "abstained"),
        (lambda verdict: certificate(block("clarity", verdict), verdict=verdict), "abstained"),
        (lambda verdict: f"[[{verdict}]]", "abstained"),
    ],
    ids=["verified", "false claims", "too little argument", "no certificate"],
)
def test_it_abstains_unless_the_verified_margin_is_positive(write, status, server, configure):
    answering(server, original=[write("B")], swapped=[write("A")])
    ruling = decert.Judge(config=configure(), abstain=True)(*PAIR)
    assert (ruling.status, ruling.verdict) == (status, "B" if status == "decided" else None)
    assert not server.calls_of("analyzer") and not server.calls_of("matcher")


@pytest.mark.parametrize("role", ["judge", "verifier"])
def test_a_failed_call_is_neither_a_verdict_nor_an_abstention(role, server, configure):
    server.answer = lambda call: error(400) if call.role == role and call.field("response_a") == "good" else None
    ruling = decert.Judge(config=configure(), abstain=True)(*PAIR)
    assert (ruling.status, ruling.verdict) == ("failed", None) and role in ruling.reason


def test_it_works_inside_an_event_loop_and_asks_nothing_twice(server, configure):
    async def main(judge):
        return [judge(*PAIR), *await asyncio.gather(*(judge.acall(f"Which of {n % 4}?", *PAIR[1:]) for n in range(8)))]

    with decert.Judge(config=configure(), store="replies") as judge:
        assert {ruling.verdict for ruling in asyncio.run(main(judge))} == {"B"} and judge.usage["judge"].calls == 10
    with decert.Judge(config=configure(), store="replies") as judge:
        assert judge(*PAIR).verdict == "B" and len(server.calls) == 10


def test_a_server_that_comes_back_is_used_again(server, configure):
    judge = decert.Judge(config=configure())
    server.answer = lambda call: error(402)
    for ask in (judge, lambda *pair: asyncio.run(judge.acall(*pair))):
        with pytest.raises(EndpointError, match="no quota"):
            ask(*PAIR)
    server.answer = lambda call: None
    assert [ruling.verdict for ruling in judge.each([pair(0), pair(1)])] == ["A", "A"]


def test_a_grammar_reaches_vllm_and_is_stored_apart(server, configure):
    for grammar in (False, True):
        with decert.Judge(config=configure(), both_orders=False, grammar=grammar, store="replies") as judge:
            judge(*PAIR)
    assert [call.body.get("structured_outputs", {}).get("regex", "")[:12] for call in server.calls] == [
        "",
        "<comparison>",
    ]


def test_the_command_keeps_every_row_in_its_order_and_resumes(server, cli):
    rows = [pair(0, winner=None), pair(0, id="again"), pair(1, winner="tie", response_b="good 1"), pair(2)]
    server.answer = lambda call: error(400) if "Question 2" in call.prompt else None
    options = "-o", "out.jsonl", "--judge", "hosted_vllm/small", "--set", f"api_base={server.url}", "--json"
    result = cli("judge", write_lines(Path("rows.jsonl"), rows), *options)
    found = [(row["id"], row["status"]) for row in read_lines(Path("out.jsonl"))]
    assert found == [("p0", "decided"), ("again", "decided"), ("p1", "split"), ("p2", "failed")]
    assert result.exit_code == 1 and "The two orders disagree on 1 pair." in result.stderr
    server.answer = lambda call: None
    assert json.loads(cli("judge", "rows.jsonl", *options, "--dry-run").stdout)["usage"]["judge"]["calls"] == 2
    result = cli("judge", "rows.jsonl", *options)
    assert (result.exit_code, json.loads(result.stdout)["usage"]["judge"]["calls"]) == (0, 2)


def test_mistakes_cost_nothing_and_replace_nothing(server, configure):
    data = write_lines(Path("rows.jsonl"), [pair(0), pair(1, domain="law")])
    with pytest.raises(decert.InputError, match="would be replaced"):
        decert.judge_file(data, data, config=configure())
    with pytest.raises(decert.InputError, match="line 2: domain"):
        decert.judge_file(data, "out.jsonl", config=configure())
    with pytest.raises(decert.InputError, match="choose"):
        decert.Judge(config=configure(), choose="best")
    with pytest.raises(decert.InputError, match="response_b"):
        decert.Judge(config=configure())("Which?", "This.", None)
    assert not server.calls and len(read_lines(data)) == 2


def test_a_server_that_is_given_is_never_passed_over(server):
    config = decert.load_config(overrides={"model": "openai/mine", "api_base": "http://127.0.0.1:9/v1"})
    assert [ruling.verdict for ruling in decert.Judge(config=config, api_base=server.url).each([pair()])] == ["A"]


@pytest.mark.parametrize("overrides", [{}, {"verifier.concurrency": 4}, {"analyzer.model": "openai/gpt-4o"}])
def test_auditors_that_the_user_did_not_choose_get_no_private_text(overrides, trained):
    config = decert.load_config(overrides=overrides)
    for make in (
        lambda: decert.Judge(trained, config, abstain=True),
        lambda: decert.CertificateReward(config, judge=trained),
    ):
        with pytest.raises(decert.InputError, match="would send the same text"):
            make()


def test_one_order_alone_does_not_decide(server, configure):
    answering(server, original=["Hm."], swapped=["[[A]]"])
    assert decert.Judge(config=configure())(*PAIR).status == "unreadable"


def test_at_the_cap_what_was_paid_for_is_written(configure):
    summary = decert.judge_file(
        list(map(pair, range(5))), "out.jsonl", config=configure({**CENT_A_REPLY, "concurrency": 1}), max_cost=0.045
    )
    assert not summary.complete and summary.statuses["decided"] and len(read_lines(Path("out.jsonl"))) == 5
