import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import decert
from decert.config.settings import AUDITORS
from decert.data import downloads
from decert.errors import InputError
from decert.evaluation.labelled.reader import part_of, read_labelled
from decert.folders.files import sha256_of
from tests.helpers import labelled, pair, read_lines, shared, write_lines


def read(data, roles=AUDITORS, **options):
    return read_labelled(data, decert.load_config(preset="openai"), roles, 10_000, **options)


def helpsteer(prompt="Hi?", **fields):
    context = [{"role": "user", "content": prompt}]
    return {"context": context, "response1": "good", "response2": "poor", "overall_preference": -2, **fields}


def test_haluquestqa_gives_each_flaw_as_an_issue_for_the_other_answer():
    found = read(shared("data/haluquestqa/HaluQuestQA.csv"))
    assert (len(found.items), found.left_out) == (498, {"without_labels": 101}) and "human experts" in found.labelled_by
    issues = [issue for item in found.items for issue in item.issues]
    assert len(issues) == 1071
    assert {(issue.issue[:10], issue.favors) for issue in issues} == {("Response A", "B"), ("Response B", "A")}


def test_metacritique_gives_its_human_labels_to_the_verifier_and_the_matcher():
    found = read(shared("data/metacritique/annotation_data.json"))
    reviews = [review for item in found.items for review in item.reviews]
    assert (sum(len(each.support) for each in reviews), sum(len(each.covered) for each in reviews)) == (1496, 1608)
    assert not any(item.serves("analyzer") or item.evidence["response_b"] is not None for item in found.items)


@pytest.mark.parametrize(("name", "maker"), [("preference", "human annotators"), ("checklists", "by a model")])
def test_helpsteer3_gives_reasons_in_our_letters(name, maker):
    found = read(shared(f"data/helpsteer3/{name}.jsonl"))
    texts = [issue.issue for item in found.items for issue in item.issues]
    assert len(found.items) == 150 and found.labelled_by.endswith(maker)
    assert not any(word in text for text in texts for word in ("@Response", "Response 1", "Response 2"))


def test_a_reason_loses_its_verdict_and_never_reaches_the_analyzer(configure, server):
    reasons = [
        {"score": -2, "reasoning": "@Response 1 is much better than @Response 2. @Response 2 miscounts."},
        {"score": 1, "reasoning": "@Response 2 is slightly better than @Response 1 because it is brief."},
        {"score": -1, "reasoning": "@Response 1 is better than @Response 2"},
    ]
    rows = [helpsteer(individual_preference=reasons)]
    issues = [(issue.issue, issue.favors) for issue in read(rows).items[0].issues]
    assert issues == [("Response B miscounts.", "A"), ("Response B: it is brief.", "B")]
    decert.check(rows, config=configure(), roles=["analyzer"])
    [call] = server.calls_of("analyzer")
    assert "miscounts" not in json.dumps(call.body) and "miscounts" in server.calls_of("matcher")[0].prompt


@pytest.fixture
def origin(tmp_path, monkeypatch):
    """Serves files on loopback in the place of the public sets' sources."""
    (folder := tmp_path / "origin").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def publish(name, rows, sha256=None):
            path = write_lines(folder / f"{name}.jsonl", rows)
            download = downloads.Download(
                f"http://127.0.0.1:{server.server_port}/{path.name}", sha256 or sha256_of(path)
            )
            monkeypatch.setitem(downloads.DOWNLOADS, name, download)
            return path

        yield publish
        server.shutdown()


def test_a_named_set_is_fetched_once_and_loses_the_benchmarks_prompts(origin):
    rows = [helpsteer(prompt, **{"human-checklist": ["Response 1 is right."]}) for prompt in ("One?", "Two?")]
    files = origin("helpsteer3-atomic", [*rows, helpsteer(" ")]), origin("helpsteer3-atomic-test", rows[1:])
    for _ in range(2):
        found = read("HelpSteer3-Atomic")
        assert [item.name for item in found.items] == ["One?"] and found.left_out == {
            "in_a_benchmark": 1,
            "unreadable": 1,
        }
        for path in files:
            path.unlink(missing_ok=True)


def test_a_download_that_is_not_the_pinned_one_is_refused(origin):
    origin("metacritique", [pair()], sha256="0" * 64)
    with pytest.raises(InputError, match="could not be fetched"):
        read("metacritique")
    with pytest.raises(InputError, match="haluquestqa, helpsteer3"):
        read("metacritic")


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({**pair(), "claims": [{"text": "So.", "support": "yes"}, "Also."]}, "claims.1.support"),
        ({**pair(), "claims": [{"text": "So.", "support": "yes", "parents": [1]}]}, "claims.0.parents"),
        ({"claims": [{"text": "So.", "support": "yes"}]}, "response_a: is missing"),
        ({"issues": ["One."], "claims": ["So."], "covered": [True, False]}, "2 labels for 1 issues"),
        ({"issues": ["One."], "claims": ["So."], "matches": [{"issue": 1, "claim": 2, "match": "full"}]}, "claims end"),
        ({**pair(), "issues": [{"issue": "One.", "favours": "A"}]}, "favours: unknown key"),
    ],
)
def test_a_bad_row_is_named(row, problem):
    with pytest.raises(InputError, match=f"row 1: .*{problem}"):
        read([row])


def test_parts_keep_a_prompt_or_a_group_together():
    rows = [labelled(n, prompt=f"Question {n % 30}?".upper() if n < 30 else f"question  {n % 30}?") for n in range(60)]
    rows += [labelled(n, group="one") for n in range(60, 70)]
    parts = {item.pool.id: part_of(item, 0) for item in read(rows).items}
    assert all(parts[f"p{n}"] == parts[f"p{n + 30}"] for n in range(30)) and len(set(parts.values())) == 3
    assert len({parts[f"p{n}"] for n in range(60, 70)}) == 1
    with pytest.raises(InputError, match="row 2: group"):
        read([labelled(group="one"), labelled(group="two")])


@pytest.fixture
def built(run, configure):
    rows = [pair(0, response_b="=1+1"), pair(1, response_b='007,\n"é"'), pair(2)]
    decert.build(rows, run, configure(), exhaustive=True)
    return run


def test_a_runs_own_labels_count_only_where_a_person_changed_them(built):
    with pytest.raises(InputError, match="own labels count only once they are corrected"):
        read(built)
    pools = read_lines(built / "pools.jsonl")
    pools[1]["judgments"][2]["support"][0] = "no"
    [item] = read(write_lines(Path("corrected.jsonl"), pools)).items
    assert [role for role in AUDITORS if item.serves(role)] == ["verifier"] and list(item.reviews_for("verifier")) == [
        2
    ]


@pytest.fixture
def sheet(built, cli):
    assert cli("check", "--data", built, "--export", 3).exit_code == 0
    with Path("labels.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def saved(lines, encoding="utf-8", **dialect):
    with Path("saved.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, lines[0], **dialect)
        writer.writeheader()
        writer.writerows(lines)
    return "saved.csv"


def first(sheet, item):
    return next(line for line in sheet if line["item"] == item)


def test_an_untouched_sheet_is_no_truth_holds_no_formula_and_is_not_replaced(sheet, built, cli):
    with pytest.raises(InputError, match="own labels count only"):
        read("labels.csv")
    assert "'=1+1" in [line["text"] for line in sheet]
    result = cli("check", "--data", built, "--export", 1)
    assert result.exit_code == 2 and "exists" in result.stderr


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";", "encoding": "utf-8-sig"}, {"lineterminator": "\n"}])
def test_a_checked_sheet_gives_back_the_runs_rows_however_it_is_saved_or_sorted(sheet, built, dialect):
    lines = [{**line, "checked": "x" * (line["item"] == "pair"), "label": line["label"].upper()} for line in sheet]
    unstamped = [
        {
            **pool,
            "issues_by": None,
            "judgments": [{**j, "support_by": None, "matches_by": None} for j in pool["judgments"]],
        }
        for pool in read_lines(built / "pools.jsonl")
    ]
    found = read(saved(sorted(lines, key=lambda line: line["item"]), **dialect)).items
    assert [
        (item.pool.turns, item.pool.response_a, item.pool.response_b, item.issues, item.reviews) for item in found
    ] == [
        (item.pool.turns, item.pool.response_a, item.pool.response_b, item.issues, item.reviews)
        for item in read(unstamped).items
    ]


def test_a_correction_counts_without_a_mark_and_check_reads_it(sheet, configure):
    first(sheet, "claim").update(label="no")
    [item] = read(saved(sheet)).items
    assert (
        item.reviews[0].support == ["no", "yes", "yes"] and not item.serves("matcher") and not item.serves("analyzer")
    )
    assert "corrected" in item.labelled_by
    [verifier] = decert.check("saved.csv", config=configure()).roles
    assert verifier.figures["false yes"].value == 1


def test_replacing_an_issue_does_not_turn_the_models_matches_into_truth(sheet):
    first(sheet, "issue").update(number="2", text="Mine.")
    [item] = read(saved(sheet)).items
    assert (
        [issue.issue for issue in item.issues] == ["Mine."] and item.serves("analyzer") and not item.serves("matcher")
    )


@pytest.mark.parametrize(
    ("item", "cells", "problem"),
    [
        ("claim", {"label": "maybe"}, r"(line|row) 8\)?: label: should be yes"),
        ("claim", {"matches": "first"}, r"(line|row) 8\)?: matches: should name issues"),
        ("claim", {"matches": "7 full"}, r"(line|row) 8\)?: matches: .*7"),
        ("issue", {"label": ""}, r"(line|row) 6\)?: label: should say whom"),
        ("claim", {"checked": "x"}, r"(line|row) 8\)?: checked: belongs on"),
        ("pair", {"data": ""}, r"(line|row) 2\)?: .*data cell"),
    ],
)
def test_a_mistake_in_a_sheet_is_named_by_its_row(sheet, item, cells, problem):
    first(sheet, item).update(cells)
    with pytest.raises(InputError, match=problem):
        read(saved(sheet))


def test_a_sheet_in_another_encoding_is_refused_with_the_cause(sheet):
    with pytest.raises(InputError, match="Save the file as CSV in UTF-8"):
        read(saved(sheet, encoding="cp1252"))


def test_a_new_importance_does_not_make_a_models_issue_a_persons(sheet):
    first(sheet, "issue").update(importance="1")
    with pytest.raises(InputError, match="own labels count only"):
        read(saved(sheet))


def test_a_copied_issue_needs_a_number_of_its_own(sheet):
    with pytest.raises(InputError, match=r"(line|row) 6\)?: number"):
        read(saved([*sheet, {**first(sheet, "issue"), "text": "Another."}]))


def test_a_private_runs_sheet_does_not_go_to_the_hosted_default_for_a_forgotten_config(sheet, cli):
    first(sheet, "pair").update(checked="x")
    result = cli("check", "--data", saved(sheet))
    assert result.exit_code == 2 and "was audited by hosted_vllm/small" in result.stderr


def test_pools_that_cannot_be_exported_are_named(cli):
    result = cli("check", "--data", write_lines(Path("pools.jsonl"), [labelled(domain="mine")]), "--export", 1)
    assert result.exit_code == 2 and "line 1: domain" in result.stderr
