import json
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import decert
from tests.helpers import labelled, pair, write_lines
from tests.stand_in import error


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "decert.workflows.cli", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_help_imports_nothing_slow():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"dspy", "litellm", "torch", "pydantic", "numpy", "scipy", "networkx"}


def test_a_labelled_build_imports_neither_litellm_nor_torch():
    imported = imported_by("demo")
    assert "scipy" in imported and not imported & {"litellm", "torch", "transformers"}


def test_every_public_name_can_be_imported():
    assert all(getattr(decert, name).__name__ == name for name in dir(decert))


def test_the_demo_says_what_was_supplied_and_where_the_result_is(cli):
    result = cli("demo", "--json")
    assert json.loads(result.stdout)["run"]["counts"]["dpo_pairs"] == 33
    assert all(
        text in result.stderr for text in ("A model wrote and labelled", "Rejected:", "decert-demo/run/sft.jsonl")
    )


def test_with_no_key_the_default_fails_at_once_and_names_the_presets(cli, run):
    result = cli("build", write_lines(Path("rows.jsonl"), [pair()]), "-o", run)
    assert (result.exit_code, result.stdout, result.stderr.count("\n"), run.exists()) == (2, "", 1, False)
    assert all(word in result.stderr for word in ("OPENAI_API_KEY", "vllm", "paper", "cpu"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "none.jsonl", "-o", "run"], "none.jsonl: No such file"),
        (["build", ".", "-o", "run"], ".: is a directory"),
        (["build", "rows.jsonl", "-o", "rows.jsonl"], "rows.jsonl: cannot be used as the output folder"),
        (["build", "rows.jsonl", "-o", "run", "-c", "none.yaml"], "none.yaml: No such file"),
        (["build", "rows.jsonl", "-o", "run", "--set", "selection.delta=2"], "--set selection.delta: selection.delta:"),
        (["build", "rows.jsonl", "-o", "run", "--set", "seed"], "should be key=value"),
        (["build", "rows.jsonl", "-o", "run", "--limit", "0"], "limit: should be 1 or more"),
        (["init", "--preset", "gpu"], "'gpu' is no preset"),
        (["train", "run", "-o", "judge"], "run: holds no finished build"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(arguments, message, cli):
    write_lines(Path("rows.jsonl"), [labelled()])
    result = cli(*arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr


def test_an_incomplete_build_has_status_1_and_others_text_cannot_steer_the_terminal(cli, run, server):
    server.answer = lambda call: error(400, "[red]No.")
    data = write_lines(Path("rows.jsonl"), [pair(id="\x1b[2J")])
    result = cli("build", data, "-o", run, "--preset", "vllm", "--set", f"api_base={server.url}")
    assert result.exit_code == 1
    assert "\\x1b[2J" in result.stderr and "[red]No." in result.stderr and "\x1b" not in result.stderr


def test_inspect_prints_rows_that_can_be_read_again(cli):
    first = cli("inspect", write_lines(Path("rows.jsonl"), [pair(0), pair(1), labelled(2), pair(3, winner="tie")]))
    Path("again.jsonl").write_text(first.stdout)
    assert (first.stdout.count("\n"), first.stderr) == (3, "3 rows. Dropped: 1 tie.\n")
    assert cli("inspect", "again.jsonl").stdout == first.stdout


def test_the_version_and_a_written_path_go_to_standard_output(cli):
    assert cli("--version").stdout == f"decert {version('decert')}\n"
    assert Path(json.loads(cli("init", "--json").stdout)["path"]).is_file()


@pytest.mark.parametrize("command", [["check", "--brief"], ["optimize", "analyzer", "--budget", 10, "-o", "a.json"]])
def test_bad_labelled_rows_are_listed_together_and_can_be_skipped(command, cli, server):
    rows = [pair(number, issues=["Only one is right."]) for number in range(30)]
    rows[1]["winner"], rows[4]["issues"] = "C", [{"importance": 9}]
    (data := write_lines(Path("rows.jsonl"), rows)).write_text(data.read_text() + "{\n")
    arguments = [*command, "--data", data, "--preset", "vllm", "--set", f"api_base={server.url}"]
    refused = cli(*arguments)
    assert refused.exit_code == 2 and not server.calls
    assert re.findall(r"line (\d+)", refused.stderr) == ["2", "5", "31"]
    found = json.loads(cli(*arguments, "--skip-bad-rows", "--json").stdout)
    assert (found.get("rows") or sum(found["prompts"].values())) == 28


def test_a_missing_extra_gives_the_install_command(cli, run, monkeypatch):
    monkeypatch.setattr("decert.errors.find_spec", lambda module: None)
    sampling = cli("build", write_lines(Path("rows.jsonl"), [pair()]), "-o", run, "--preset", "cpu")
    assert (sampling.exit_code, 'pip install ".[local]"' in sampling.stderr) == (2, True)
    decert.build([labelled()], run)
    assert 'pip install ".[train]"' in cli("train", run, "-o", "judge").stderr
