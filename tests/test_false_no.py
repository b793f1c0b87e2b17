"""Continuous support from logprobs, and the second look."""

import json
import math
from pathlib import Path

import pytest

import decert
from decert.calls import Reply, Token
from decert.certificate.form import Claim
from decert.signatures.verifier import by_claim, support_form
from tests.helpers import data_files, issue, judgment, pair, read_lines
from tests.stand_in import error, replies

ROW = pair(issues=[issue()], judgments=[{**judgment(), "support": None}])
TEXT = '{"support":{"1-3":["yes","no","yes"]}}'
# A label may share its token with the quotation mark, and may be split.
TOKENS = [
    ('{"support":{"1-3":["', {}),
    ("yes", {"yes": 0.6, "Yes": 0.2, "part": 0.1, "not": 0.05}),
    ('",', {}),
    ('"n', {'"n': 0.5, '"yes': 0.25, "yes": 0.1}),
    ('o","', {}),
    ("yes", {"yes": 1}),
    ('"]}}<|im_end|>', {}),
]
EXPECTED = [0.9444, 0.3333, 1]


def logs(odds):
    return {token: math.log(share) for token, share in odds.items()}


def read(tokens):
    reply = Reply(TEXT, "stop", tokens=tuple(Token(text, logs(odds)) for text, odds in tokens))
    return by_claim(support_form([Claim(criterion="c", text="So.")] * 3).read(reply))


def test_support_is_the_expected_value_of_the_label():
    assert read(TOKENS) == EXPECTED
    assert read(TOKENS[:3]) == read([]) == ["yes", "no", "yes"]


def with_logprobs(call):
    status, body, headers = replies(TEXT)
    if call.body.get("logprobs"):
        content = [
            {
                "token": text,
                "logprob": logs(odds).get(text, 0),
                "top_logprobs": [{"token": rival, "logprob": logprob} for rival, logprob in logs(odds).items()],
            }
            for text, odds in TOKENS
        ]
        body["choices"][0]["logprobs"] = {"content": content}
    return status, body, headers


@pytest.mark.parametrize("model", ["hosted_vllm/small", "openai/small"])
def test_logprobs_keep_one_doubt_from_zeroing_a_certificate_and_are_stored(model, run, configure, server):
    server.answer = with_logprobs
    decert.build([ROW], run, configure({"model": model}))
    assert read_lines(run / "scores.jsonl")[0]["quality"] == 0

    config = configure({"model": model, "verifier.logprobs": True, "scoring.tau_loc": 0.3})
    decert.build(run / "pools.jsonl", "again", config)  # labels that were made another way are asked again
    [scored], files = read_lines(Path("again/scores.jsonl")), data_files(Path("again"))
    assert [claim["support"] for claim in scored["claims"]] == EXPECTED and scored["quality"] > 0.5
    assert decert.build(run / "pools.jsonl", "again", config).usage == {}
    assert data_files(Path("again")) == files


def test_a_check_says_when_the_server_gives_no_logprobs(configure):
    row = {**pair(), "claims": [{"text": "So.", "support": "yes"}]}
    report = decert.check([row], config=configure({"verifier.logprobs": True}), roles=["verifier"])
    assert "gives no logprobs" in report.endpoints[0].problems[0]


def test_each_no_gets_a_second_look_with_its_grounds_and_the_reason_first(run, configure, server):
    server.answer = lambda call: (
        replies(json.dumps(call.support(["yes", "no", "no"]))) if call.role == "verifier" else None
    )
    summary = decert.build([ROW], run, configure({"second_look.model": "hosted_vllm/strong"}))
    looks = sorted(server.calls_of("second_look"), key=lambda call: len(call.prompt))
    assert [call.items("claims") for call in looks] == [
        ["Response B gives 5."],
        ["Response A gives 4.", "Response B gives 5.", "So it is."],
    ]
    assert looks[0].schema["properties"]["finding"]["required"] == ["reason", "label"]
    assert {call.body["model"] for call in looks} == {"strong"} and "second_look" in summary.usage
    assert read_lines(run / "scores.jsonl")[0]["soundness"] == 1


def test_a_second_look_that_fails_leaves_the_no_unscored(run, configure, server):
    server.answer = lambda call: {"verifier": replies(TEXT), "second_look": error(400)}.get(call.role)
    assert not decert.build([ROW], run, configure({"second_look": True})).complete
    assert read_lines(run / "scores.jsonl")[0]["status"] == "failed"


def test_a_dry_run_counts_second_looks(configure):
    rows = [pair(number) for number in range(12)]
    assert decert.estimate(rows, None, configure({"second_look": True})).usage["second_look"].calls > 0


def test_the_aides_send_text_nowhere_new_unless_they_are_told_to():
    own = {"model": "openai/mine", "api_base": "http://localhost:1/v1", "api_key_env": "MINE"}
    roles = {"judges": [own], "analyzer": own, "verifier": own, "matcher": own}
    config = decert.load_config(overrides={**roles, "second_look": True, "reflection.model": "openai/larger"})
    assert (config.second_look.model, config.reflection.model) == ("openai/mine", "openai/larger")
    assert config.second_look.address == config.reflection.address == own["api_base"]
    config = decert.load_config(preset="vllm", overrides={"second_look.model": "openai/gpt-4o"})
    assert config.second_look.address is None and config.reflection.provider == "hosted_vllm"
    config = decert.load_config(overrides={**roles, "second_look.api_base": "http://localhost:2/v1"})
    assert config.second_look.key_variable != "MINE"
    with pytest.raises(decert.InputError, match="second_look: uses your own server"):
        decert.load_config(overrides={"second_look": own})
