import gzip
import json
import re
from pathlib import Path

import pytest

import decert
from decert.data.lines import MAX_ROW_BYTES
from tests.helpers import issue, judgment, labelled, pair, read_lines, shared, write_lines

FILE = Path("rows.jsonl")


def inspected(data, **arguments):
    return list(decert.inspect(data, **arguments))


def helpsteer(preference, number=0):
    return {
        "domain": "code",
        "context": [{"role": "user", "content": f"Question {number}?"}],
        "response1": "one",
        "response2": "two",
        "overall_preference": preference,
        "individual_preference": [{"score": preference, "reasoning": "@Response 1 is better."}],
    }


def without(row, *keys):
    return {key: value for key, value in row.items() if key not in keys}


def test_helpsteer3_negative_means_the_first_response_wins_and_0_is_a_tie(capsys):
    pools = inspected([helpsteer(preference, number) for number, preference in enumerate([-1, 0, 3])])
    assert [(pool.response_a, pool.winner) for pool in pools] == [("one", "A"), ("one", "B")]
    assert "1 tie" in capsys.readouterr().err
    assert "better" not in pools[0].to_json()


def test_real_helpsteer3_rows_keep_their_winner():
    path = shared("data/helpsteer3/preference.jsonl")
    winners = [row["response1" if row["overall_preference"] < 0 else "response2"] for row in read_lines(path)]
    assert [pool.response_a if pool.winner == "A" else pool.response_b for pool in inspected(path)] == winners


def test_helpsteer3_is_fetched_by_its_hub_name(monkeypatch):
    Path("split.jsonl.gz").write_bytes(gzip.compress(json.dumps(helpsteer(2)).encode()))
    asked = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *a, **k: asked.append((a, k)) or "split.jsonl.gz")
    assert [pool.winner for pool in inspected("nvidia/HelpSteer3", split="validation")] == ["B"]
    pinned = {"repo_type": "dataset", "revision": "f6d145777bcbde96137596340fab89793acd1031"}
    assert asked == [(("nvidia/HelpSteer3", "preference/validation.jsonl.gz"), pinned)]
    with pytest.raises(decert.InputError, match="train and validation"):
        inspected("nvidia/HelpSteer3", split="test")


def test_a_file_as_windows_saves_it_gives_the_same_rows():
    rows = [pair(0, response_b="naïve \u2028 007"), pair(1)]
    FILE.write_bytes("\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode("utf-8-sig"))
    assert inspected(FILE) == inspected(rows)
    assert inspected(FILE)[0].response_b == "naïve \u2028 007"


def test_labels_and_domains_ignore_letter_case_and_other_columns_are_passed_over():
    [pool] = inspected(
        [pair(id=7, winner=" b", domain="STEM", source="mine", preference=1, judgment="ok", issues=None)]
    )
    assert (pool.id, pool.winner) == ("7", "B")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (without(pair(1), "response_b"), "response_b: is missing"),
        (without(pair(1), "winner"), "winner: is missing"),
        (pair(1, winner=1), "winner: 1 could mean either response"),
        (pair(1, response_a=5), "response_a: Input should be a valid string"),
        (pair(1, prompt=" "), "prompt: should be some text"),
        (pair(1, prompt=[{"role": "user", "content": [{"type": "image_url"}]}]), "prompt.0.content: only text"),
        (pair(1, domain="law"), "domain: 'law' has no policy. These have one: general, stem, code, multilingual"),
        (pair(1, id="p0"), "id: 'p0' is also the id of rows.jsonl, line 1"),
        (pair(1, judgements=[]), "judgements: unknown key. Did you mean judgments?"),
        (pair(1, judgments=[judgment()]), "judgments.0.matches: needs the row's issues"),
        (labelled(1, judgments=[judgment(support=["yes"])]), "judgments.0.support: has 1 labels for 3 claims"),
        (labelled(1, judgments=[judgment(support=[1, 2, 1])]), "judgments.0.support.1: should be yes, partial, no or"),
        (
            labelled(1, judgments=[judgment(matches=[{"issue": 1, "claim": 4, "match": "full"}])]),
            "judgments.0.matches.0.claim: is 4, but the claims end at 3",
        ),
        (labelled(1, issues=[issue(criterion="tone")]), "issues.0.criterion: 'tone' is not in the policy"),
        (helpsteer(7), "overall_preference: Input should be less than or equal to 3"),
        ({"left": "x", "right": "y"}, "response_a: is missing. A row has"),
        ([pair(1)], "a row should be one JSON object"),
        (pair(1, response_a="\ud83d"), "not valid JSON"),
        (pair(1, response_a="x" * MAX_ROW_BYTES), "the row is larger than the limit of 4 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_by_file_line_and_field_before_anything_is_spent(row, message, run, server, configure):
    with pytest.raises(decert.InputError, match=re.escape(f"rows.jsonl, line 2: {message}")):
        decert.build(write_lines(FILE, [pair(0), row]), run, configure())
    assert not server.calls and not run.exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.jsonl", b"\n", "there are no rows"),
        ("rows.jsonl", json.dumps(pair()).encode("utf-16"), "line 1: not UTF-8"),
        ("rows.json", json.dumps([pair()], indent=2).encode()[:-9], "not valid JSON"),
        ("rows.jsonl.gz", gzip.compress(json.dumps(pair()).encode(), mtime=0)[:30], "Compressed file ended"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(decert.InputError, match=f"{name}.*{message}"):
        inspected(name)


def test_a_note_on_a_turn_is_left_behind_and_a_tool_call_is_kept():
    call = {"role": "assistant", "tool_calls": [{"name": "look_up"}]}
    [pool] = inspected([pair(prompt=[{"role": "user", "content": "Hi.", "note": "A is better"}, call])])
    assert pool.turns == [("user", "Hi.", {}), ("assistant", "", {"tool_calls": call["tool_calls"]})]


def test_labels_on_an_invalid_judgment_are_ignored():
    assert inspected([labelled(judgments=[judgment("no certificate", support=["yes"] * 9)])])


def test_a_missing_id_ignores_the_order_of_the_responses():
    row = without(pair(), "id")
    exchanged = {**row, "response_a": row["response_b"], "response_b": row["response_a"]}
    assert inspected([row])[0].id == inspected([exchanged])[0].id != inspected([without(pair(1), "id")])[0].id


def test_ties_identical_responses_and_duplicates_are_dropped_and_counted(capsys):
    mirrored = {"response_a": "poor 2", "response_b": "good 2"}
    rows = [
        pair(0, winner="tie"),
        pair(1, response_b="good 1\n"),
        *(without(row, "id") for row in (pair(2), pair(2, **mirrored, winner="B"), pair(2))),
        *(without(pair(3, winner=winner), "id") for winner in "AB"),
        *(without(labelled(4), "id") for _ in range(2)),
    ]
    assert [pool.response_a for pool in inspected(rows)] == ["good 2", "good 4", "good 4"]
    assert "2 duplicate, 2 conflicting labels, 1 tie, 1 identical responses" in capsys.readouterr().err


def test_one_sided_rows_are_refused_only_if_they_cannot_be_exchanged(run):
    assert len(inspected([pair(number) for number in range(50)])) == 50
    assert decert.build([labelled(number, winner="B" if number < 5 else "A") for number in range(50)], run).complete
    with pytest.raises(decert.InputError, match="A wins 46 of the 50 rows"):
        decert.build([labelled(number, winner="B" if number < 4 else "A") for number in range(50)], run)


def test_a_limit_draws_a_seeded_balanced_subset_that_a_larger_limit_extends():
    rows = [pair(number, domain="code" if number < 5 else "general") for number in range(60)]

    def drawn(rows, limit, seed=0):
        pools = inspected(rows, limit=limit, config=decert.load_config(overrides={"seed": seed}))
        return {(pool.domain, pool.id) for pool in pools}

    assert sorted(domain for domain, _ in drawn(rows, 6)) == ["code"] * 3 + ["general"] * 3
    assert drawn(rows, 6) == drawn(rows[::-1], 6) != drawn(rows, 6, seed=1)
    assert drawn(rows, 6) < drawn(rows, 20) and len(drawn(rows, 20)) == 20
