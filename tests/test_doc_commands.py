"""The commands in the docs, run on small stand-ins for their files, data sets, servers and models."""

import json
import re
import shlex
import shutil
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

import decert
from decert.config import loading
from decert.data import downloads
from decert.evaluation.labelled import sources
from decert.folders.judge import JudgeFolder
from tests.helpers import PAGES, ROOT, documented, labelled, pair, write_lines

BLOCKS = [
    pytest.param(block, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, block in enumerate(re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.S))
    if "$ decert " in block
]


def questions(**fields):
    return [
        {key: value.format(n) if isinstance(value, str) else value for key, value in fields.items()} for n in range(30)
    ]


def public_sets():
    critique = {"aius": ["It is poor."], "precision_labels": [True], "recall_labels": [True]}
    critiques = {f"{name}_critique": critique for name in ("gpt4", "human", "llm1")}
    flaw = {"factuality_label": "['answer2']", "factuality_span": "['poor']", "factuality_reason": "['It errs.']"}
    helpsteer = {"response1": "good", "response2": "poor", "overall_preference": -2}
    return {
        "metacritique": questions(
            question="Q{}?",
            response="poor",
            **critiques,
            llm2_critique={**critique, "aius": ["Invented."], "precision_labels": [False]},
        ),
        "haluquestqa": questions(
            question_text="Q{}?", ans1_text="good", ans2_text="poor", ans_preference="Answer 1", **flaw
        ),
        "judgebench": questions(pair_id="j{}", question="J{}?", response_A="good", response_B="poor", label="A>B")[:3],
        "rm-bench": questions(id="{}", prompt="R{}?", chosen=["good"] * 3, rejected=["poor"] * 3)[:1],
        "helpsteer3": questions(context="H{}?", **helpsteer, **{"human-checklist": ["Response 2 errs."]})[:4],
    }


@pytest.fixture
def workplace(server, trained, tiny_model, monkeypatch):
    """All that the commands name, and a config that points every role at the stand-in."""
    sets, load = public_sets(), loading.load_config

    def fetched(name):
        rows = sets[next(known for known in sets if known in name)]
        return write_lines(Path(f"fetched-{name.replace('/', '-')}"), rows)

    def at_the_stand_in(file=None, *, overrides=None, **options):
        roles = {f"{role}.api_base": server.url for role in ("analyzer", "verifier", "matcher")}
        here = {
            "api_base": server.url,
            **roles,
            "judges.0.max_tokens": 8,
            "train.base": tiny_model,
            "train.dpo.epochs": 0,
        }
        return load(file, overrides=here | (overrides or {}), **options)

    @contextmanager
    def served(*judges, **options):
        names = {judge: f"decert-{JudgeFolder(judge).weights}" for judge in judges}
        server.models = dict.fromkeys(names.values(), "base")
        yield SimpleNamespace(models=names, api_base=server.url, process=SimpleNamespace(wait=interrupt))

    for module in (downloads, sources):
        monkeypatch.setattr(module, "fetched", fetched)
    monkeypatch.setattr(downloads, "_from_helpsteer3", lambda file: fetched("helpsteer3"))
    monkeypatch.setattr(loading, "load_config", at_the_stand_in)
    monkeypatch.setattr(decert, "serve", served, raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("pairs.jsonl", "my-pairs.jsonl"):
        write_lines(Path(name), [pair(number) for number in range(10, 14)])
    for name in ("decert.yaml", "smollm3.yaml"):
        Path(name).write_text("preset: openai\n")
    Path("mine.csv").write_text("prompt,response_a,response_b,explanation,choice\nWhy?,good,poor,Left is right.,Left\n")
    Path("annotation_data.json").write_text(json.dumps(sets["metacritique"]))
    votes = {f"annotator{number}": 1 for number in (1, 2, 3)}
    Path("testset-v1.json").write_text(
        json.dumps(questions(idx="{}", instruction="Do.", input="{}", response1="a", response2="b", **votes))
    )

    def provide(command):
        """What a command takes from those on earlier pages."""
        inputs = re.sub(r"-o \S+", "", command)
        for folder in re.findall(r"judges/first|runs/\S+/judge", inputs):
            if not Path(folder).exists():
                shutil.copytree(trained, folder)
        if "runs/first" in inputs and not Path("runs/first").exists():
            decert.build([labelled(number) for number in range(4)], "runs/first", at_the_stand_in())
        if "--eval" in inputs or "--predictions" in inputs:
            server.models = {f"decert-{JudgeFolder(trained).weights}": "base"}
            [judge] = decert.evaluate("my-pairs.jsonl", trained, api_base=server.url).judges
            shutil.copy(judge.verdicts, "verdicts.jsonl")
        if "--data labels.csv" in inputs:
            sheet = Path("labels.csv").read_text(encoding="utf-8-sig")
            Path("labels.csv").write_text(re.sub(r"(?m)^(\d+,pair(?:,[^,]*){7},)", r"\1x", sheet))

    return provide


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("block", BLOCKS)
def test_the_commands_run(block, workplace, server, tiny_model, cli):
    script = (
        block.replace("\\\n", "").replace("http://127.0.0.1:8090/v1", server.url).replace("Qwen/Qwen3-8B", tiny_model)
    )
    for name, value in re.findall(r'^\$ (\w+)="(.*)"$', script, re.M):
        script = script.replace(f"${name}", value)
    for command in re.findall(r"^\$ decert (.*?)(?: &)?$", script, re.M):
        workplace(command)
        # Those that need GPUs go as far as their estimate. tests/test_run.py has the starting of servers.
        result = cli(*shlex.split(command.replace("--gpus 4", "")), *(["--dry-run"] if "--serve" in command else []))
        is_unfit = command.startswith("check") and "FAIL " in result.stderr and "Calls failed" not in result.stderr
        assert result.exit_code == int(is_unfit), f"{command}\n{result.stderr}"


def test_accelerate_takes_its_options_and_the_module_its_words(workplace, cli):
    """tests/test_training.py has it start the processes, on one machine."""
    from accelerate.commands.launch import launch_command_parser

    [words] = documented("accelerate launch")
    given = launch_command_parser().parse_args(words)
    assert given.module and find_spec(f"{given.training_script}.__main__")
    workplace(shlex.join(given.training_script_args))
    assert cli(*given.training_script_args).exit_code == 0
