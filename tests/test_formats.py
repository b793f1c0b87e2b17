"""Data as people have it."""

import csv
import gzip
import hashlib
import io
import json
import unicodedata
from pathlib import Path

import datasets
import pandas
import pyarrow.parquet
import pytest

import decert
from decert.data.lines import MAX_ROW_BYTES
from decert.data.reader import read_rows
from decert.data.reading import Reading
from tests.helpers import labelled, pair, read_lines, shared, write_lines

ROWS = [
    {"id": "007", "prompt": 'Café; "two",\nlines', "response_a": "NA", "response_b": "=1+1", "winner": "A"},
    {"id": "1e3", "prompt": "[1, 2]", "response_a": "", "response_b": " null ", "winner": "B"},
]


def pools(data, split=None, **reading):
    return [row.pool for row in read_rows(data, split, Reading(**reading))]


def seen(data, **reading):
    return [
        ([turn.content for turn in each.prompt], each.response_a, each.response_b, each.winner)
        for each in pools(data, **reading)
    ]


def table(rows=ROWS, delimiter=",", header=None):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator="\n")
    writer.writerows([header or rows[0], *(row.values() for row in rows)])
    return text.getvalue()


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def chat(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([{**row, "image": b"\xff"} for row in ROWS]), "rows.parquet")
    return "rows.parquet"


SOURCES = {
    "json": lambda: saved("rows.json", json.dumps(ROWS, indent=1)),
    "lines as json": lambda: write_lines(Path("rows.json"), ROWS),
    "csv": lambda: saved("rows.csv", table()),
    "gzipped csv": lambda: saved("rows.CSV.gz", gzip.compress(table().encode())),
    "tsv": lambda: saved("rows.tsv", table(delimiter="\t")),
    "excel": lambda: saved("rows.csv", table(delimiter=";").replace("\n", "\r\n").encode("utf-8-sig")),
    "title": lambda: saved("rows.csv", "sep=;\nPairs, of May; by id\n;;;;\n\n" + table(delimiter=";") + "\n;;;;\n"),
    "letter case": lambda: saved(
        "rows.csv", table(header=["ID", " Prompt", "Response A", "RESPONSE_B", "Winner"]).replace(",B\n", ",b\n")
    ),
    "keys' case": lambda: [{key.title(): value for key, value in row.items()} for row in ROWS],
    "parquet": parquet,
    "dataset": lambda: datasets.Dataset.from_list(ROWS),
    "dataset dict": lambda: datasets.DatasetDict(test=datasets.Dataset.from_list(ROWS)),
    "data frame": lambda: pandas.DataFrame(ROWS).assign(domain=float("nan")),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_every_form_gives_the_same_rows_with_their_text_unchanged(source):
    found = pools(source())
    assert found == pools(ROWS) and (found[0].id, found[0].response_a, found[1].response_b) == ("007", "NA", " null ")


def test_lists_in_cells_are_read_as_json_or_as_pandas_writes_them():
    row = labelled(prompt=chat("Hi.", "Hello.", "Why?"))
    as_json = {key: json.dumps(value) if isinstance(value, list) else value for key, value in row.items()}
    assert pools(saved("a.csv", table([as_json]))) == pools(saved("b.csv", table([row]))) == pools([row])


def test_a_hub_name_is_loaded_and_a_mistyped_path_is_not_sent_there(monkeypatch):
    asked, splits = [], {"train": datasets.Dataset.from_list(ROWS), "test": datasets.Dataset.from_list(ROWS[:1])}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name: asked.append(name) or splits)
    assert (len(pools("team/pairs")), len(pools("team/pairs:small", "test"))) == (2, 1)
    with pytest.raises(decert.InputError, match="has the splits train, test"):
        pools("team/pairs", "dev")
    Path("data").mkdir()
    for path in ("data/pairs", "other/pairs.csv"):
        with pytest.raises(decert.InputError, match="No such file"):
            pools(path)
    assert asked == [("team/pairs",), ("team/pairs", "small"), ("team/pairs",)]


@pytest.mark.parametrize(
    ("row", "prompt"),
    [
        ({"prompt": "Why?", "chosen": "Yes.", "rejected": "No."}, ["Why?"]),
        ({"prompt": chat("Why?"), "chosen": chat("", "Yes.")[1:], "rejected": chat("", "No.")[1:]}, ["Why?"]),
        (
            {"chosen": chat("Hi.", "Hello.", "Why?", "Yes."), "rejected": chat("Hi.", "Hello.", "Why?", "No.")},
            ["Hi.", "Hello.", "Why?"],
        ),
        ({"prompt": "Why?", "chosen": chat("Why?", "Yes."), "rejected": chat("Why?", "No.")}, ["Why?"]),
        ({"chosen": "\n\nHuman: Why?\n\nAssistant: Yes.", "rejected": "\n\nHuman: Why?\n\nAssistant: No."}, ["Why?"]),
        (
            {"conversation_a": chat("Why?", "Yes."), "conversation_b": chat("Why?", "No."), "winner": "model_a"},
            ["Why?"],
        ),
        (
            {
                "prompt": '["Why?"]',
                "response_a": '["Yes."]',
                "response_b": '["No."]',
                "winner_model_a": 1,
                "winner_model_b": 0,
                "winner_tie": 0,
            },
            ["Why?"],
        ),
        ({"context": chat("Why?"), "response1": "Yes.", "response2": "No.", "overall_preference": -1}, ["Why?"]),
        ({"input": "Why?", "output_1": "Yes.", "output_2": "No.", "label": 1}, ["Why?"]),
        ({"pair_id": "x", "question": "Why?", "response_A": "Yes.", "response_B": "No.", "label": "A>B"}, ["Why?"]),
    ],
)
def test_known_shapes_are_recognised_in_json_and_in_csv(row, prompt):
    assert seen([row]) == seen(saved("row.csv", table([row]))) == [(prompt, "Yes.", "No.", "A")]


def test_an_implicit_prompt_ends_at_a_word_and_is_never_a_guess():
    assert seen([{"chosen": "The sky is blue.", "rejected": "The sky is black."}]) == [
        (["The sky is"], " blue.", " black.", "A")
    ]
    with pytest.raises(decert.InputError, match="--column prompt=question"):
        pools([{"question": "Why?", "chosen": "The sky.", "rejected": "The sea."}])


def test_arena_conversations_that_part_early_keep_every_turn():
    row = {"conversation_a": chat("Hi.", "Yo.", "Why?", "Yes."), "conversation_b": chat("Hi.", "Hey.", "Why?", "No.")}
    [(prompt, first, _, winner)] = seen([{**row, "winner": "tie (bothbad)"}])
    assert (prompt, first, winner) == (["Hi."], "[assistant]\nYo.\n\n[user]\nWhy?\n\n[assistant]\nYes.", "tie")


def test_real_chosen_and_rejected_rows_teach_no_position(run, configure):
    decert.build(
        shared("data/helpsteer3/general-chosen-rejected.jsonl.gz"),
        run,
        configure({"selection.outcome_only": True}),
        limit=60,
    )
    assert 15 < sum(row["winner"] == "A" for row in read_lines(run / "pools.jsonl")) < 45


def test_columns_are_mapped_by_any_spelling_joined_and_nested():
    row = {
        unicodedata.normalize("NFD", "Réponse"): "Yes.",
        "Task": "Say.",
        "more": "Why?",
        "other": [{"text": "No."}],
        "best": "réponse",
    }
    columns = {"prompt": ["task", "more"], "response_a": "réponse", "response_b": "other.0.text", "winner": "best"}
    assert seen([row], columns=columns) == [(["Say.\n\nWhy?"], "Yes.", "No.", "A")]
    with pytest.raises(decert.InputError, match="winner: its column 'bset' is missing"):
        pools([row], columns={**columns, "winner": "bset"})


@pytest.mark.parametrize("label", [0, 1, "2", -1, 0.5, True])
def test_a_number_is_never_a_guess(label):
    with pytest.raises(decert.InputError, match="could mean either response"):
        pools([pair(winner=label)])
    assert pools([pair(winner=label)], labels={label: "b"})[0].winner == "B"


def test_pandalm_is_read_by_a_mapping_with_its_bad_rows_listed(cli):
    path = shared("data/pandalm/testset-v1.json")
    columns = (
        "id=idx",
        "prompt=instruction+input",
        "response_a=response1",
        "response_b=response2",
        "winner=annotator1+annotator2+annotator3",
    )
    options = [word for each in columns for word in ("--column", each)]
    assert "could mean either response" in cli("inspect", path, *options).stderr
    options += ["--label", "1=A", "--label", "2=B", "--label", "0=tie"]
    source = json.loads(path.read_text())
    bad = [row["idx"] for row in source if True in (row["response1"], row["response2"])]
    refused = cli("inspect", path, *options)
    assert refused.exit_code == 2 and all(f"item {number + 1}" in refused.stderr for number in bad)
    result = cli("inspect", path, *options, "--skip-bad-rows")
    rows = list(map(json.loads, result.stdout.splitlines()))
    assert f"{len(bad)} bad rows" in result.stderr and len(rows) > 700
    for row in rows:
        votes = [source[int(row["id"])][f"annotator{number}"] for number in (1, 2, 3)]
        assert votes.count(" AB".index(row["winner"])) >= 2


def test_every_bad_row_is_listed_before_anything_is_spent_or_else_skipped_and_counted(server, configure, run):
    lines = [
        json.dumps(pair(0)),
        "{",
        json.dumps(pair(1, domain="law")),
        "",
        json.dumps(pair(0)),
        json.dumps(pair(2, winner=None)),
    ]
    data = saved("rows.jsonl", "\n".join([*lines, json.dumps(pair(3))]))
    with pytest.raises(decert.InputError, match=r"(?s)4 rows are bad.*line 2.*line 3.*line 5.*line 6.*--skip-bad-rows"):
        decert.build(data, run, configure())
    assert not server.calls
    assert decert.build(data, run, configure({"data.skip_bad_rows": True})).counts.rows == {
        "bad_rows": 4,
        "outcome_pair": 2,
    }


def test_a_row_past_the_limit_stops_the_reading_at_once_or_is_skipped():
    data = saved("rows.jsonl", "\n".join(["x" * 3 * MAX_ROW_BYTES, "{", json.dumps(pair())]))
    with pytest.raises(decert.InputError, match=r"^rows.jsonl, line 1: the row is larger than the limit of 4 MiB"):
        pools(data)
    assert len(pools(data, skip_bad_rows=True)) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.csv", table().encode("cp1252"), "not UTF-8"),
        ("rows.csv", table() + '9,"Open,a,b,A\n', "line 5: not valid CSV"),
        ("rows.csv", table() + "9,Why, then?,a,b,A\n", r"line 5 \(row 4\): has more cells"),
        ("rows.csv", "prompt,Prompt,response_a\n", "two columns named 'prompt'"),
        ("rows.csv", "q;left;right\nWhy?;a;b\n", "--column response_a=NAME. This row has: q, left, right"),
        ("rows.csv", "prompt,chosen\n" + "x" * 2 * MAX_ROW_BYTES, "line 2: the row is larger"),
        ("rows.csv", "prompt,response_a,response_b\nWhy?,one\ntwo,b\n", "has fewer cells"),
        ("rows.tsv", 'prompt\tresponse_a\tresponse_b\nA?\t"Hi\tb\nB?\t5"\tb\n', "takes in the rows after it"),
        ("rows.xlsx", b"PK", "Save the sheet as CSV"),
        ("rows.parquet", b"not this", "not valid Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_file_that_cannot_be_read_names_the_cause(name, content, message):
    with pytest.raises(decert.InputError, match=message):
        pools(saved(name, content))


def test_one_mapping_serves_every_command_and_not_the_runs_own_files(configure, run):
    rows = [{"q": f"Question {n}?", "left": "good", "right": "poor", "best": 0} for n in range(40)]
    columns = {"prompt": "q", "response_a": "left", "response_b": "right", "winner": "best"}
    data, config = saved("mine.csv", table(rows)), configure({"data": {"columns": columns, "labels": {0: "A"}}})
    assert decert.build(data, run, config, limit=2).counts.dpo_pairs == 2
    assert decert.build(run / "pools.jsonl", run, config).counts.dpo_pairs == 2
    assert decert.evaluate(data, config=config, limit=2).accuracy == 1
    assert decert.judge_file(data, "out.jsonl", config=config).statuses == {"decided": 40}
    assert (
        sum(decert.optimize_prompt("judge", data, "judge.json", config, method="bootstrap", budget=4).prompts.values())
        == 40
    )


@pytest.mark.parametrize(("first", "lines"), [(0, range(12)), (1, range(12)), (0, range(2, 10)), (1, range(2, 10))])
def test_the_authors_rollouts_meet_their_pairs_in_the_order_that_they_showed(first, lines):
    source = [
        {"context": f"Q{n}?", "response1": f"first{n}", "response2": f"second{n}", "overall_preference": -2}
        for n in range(12)
    ]
    rollouts = [
        {"example_id": f"train:{n + first}", "model": model, "generation": f"It says first{n}."}
        for model in "xy"
        for n in lines
    ]
    for n, pool in zip(lines, pools(rollouts, pairs=str(write_lines(Path("train.jsonl"), source))), strict=True):
        is_odd = hashlib.sha1(pool.id.encode()).digest()[0] % 2 == 1
        assert (pool.response_a, pool.winner, pool.swapped) == (
            (f"second{n}", "B", True) if is_odd else (f"first{n}", "A", False)
        )
        assert [each.model for each in pool.judgments] == ["x", "y"]
    with pytest.raises(decert.InputError, match="count from 0 or from 1"):
        pools([{"example_id": "train:5", "generation": "Hm."}], pairs="train.jsonl")


def test_a_mapping_holds_over_a_shape_and_a_shapes_labels_are_no_guess():
    rows = [{"input": f"Q{label}?", "output_1": "a", "output_2": "b", "label": label, "key": label} for label in (1, 0)]
    assert [(each.id, each.winner) for each in pools(rows, labels={0: "A", 1: "B"}, columns={"id": "key"})] == [
        ("1", "B"),
        ("0", "A"),
    ]
    with pytest.raises(decert.InputError, match="LLMBar's are 1 and 2"):
        pools(rows, skip_bad_rows=True)


def test_columns_that_only_have_our_names_are_passed_over():
    assert pools([pair(swapped=True, verdict="approved")]) == pools([pair()])


def test_messages_that_a_data_set_saved_as_csv_are_messages():
    rows = [{"chosen": chat("Why?", "Yes."), "rejected": chat("Why?", "No.")}]
    datasets.Dataset.from_list(rows).to_csv("rows.csv")
    assert pools("rows.csv") == pools(rows)


def test_inspect_shows_what_an_audit_would_read():
    [pool] = decert.inspect([pair(winner=None, domain="billing", rationale="It is kind.", verdict="Assistant 2")])
    assert [(each.text, each.verdict) for each in pool.judgments] == [("It is kind.", "B")]


def test_a_space_after_each_delimiter_is_no_text():
    assert seen(saved("rows.csv", 'prompt, response_a, response_b\nWhy?, "a, b", c\n')) == [
        (["Why?"], "a, b", "c", None)
    ]
