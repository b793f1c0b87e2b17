"""A judge folder at work: in process, on a server, and merged."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

import decert
from decert.errors import EndpointError
from decert.folders.judge import JudgeFolder
from decert.programs.local import models
from decert.programs.serving.plans import Plan, placed
from tests.helpers import pair, read_lines

PAIR = "Question 0?", "good 0", "poor 0"


def text_of(judge, config=None, **options):
    return decert.Judge(judge, config, both_orders=False, max_tokens=12, **options)(*PAIR).opinions[0].text


def is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


@pytest.fixture
def name(trained):
    return f"decert-{JudgeFolder(trained).weights}"


def test_a_folder_in_process_is_its_base_with_its_adapter_and_so_is_its_export(trained, tiny_model, monkeypatch):
    monkeypatch.setattr(models, "has_fast_bf16", lambda: False)
    row = next(row for row in read_lines(trained.parent / "run/sft.jsonl") if row["id"] == "p0")
    shown = PAIR if "<response_a>\ngood" in row["prompt"][-1]["content"] else (PAIR[0], PAIR[2], PAIR[1])
    tokenizer = AutoTokenizer.from_pretrained(tiny_model)
    prompt = torch.tensor(models.prompt_tokens(tokenizer, [row["prompt"]]))
    model = PeftModel.from_pretrained(AutoModelForCausalLM.from_pretrained(tiny_model), trained)
    plain = tokenizer.decode(
        model.generate(input_ids=prompt, max_new_tokens=12)[0, prompt.shape[1] :], skip_special_tokens=True
    )
    judges = trained, decert.export(trained, "merged"), tiny_model
    texts = [decert.Judge(each, both_orders=False, max_tokens=12)(*shown).opinions[0].text for each in judges]
    assert texts[0] == texts[1] == plain != texts[2]


def test_an_export_is_a_plain_model_with_a_card_that_names_no_path(trained, name, server, cli, tmp_path_factory):
    server.models = {name: "base"}
    decert.evaluate([pair(number) for number in range(4, 12)], trained, api_base=server.url)
    assert cli("export", trained, "-o", "merged", "--eval", "decert-eval").exit_code == 0
    assert not any("lora" in key for key in AutoModelForCausalLM.from_pretrained("merged").state_dict())
    card = Path("merged/README.md").read_text()
    assert "SFT on 4 certificates" in card and "| accuracy | 1.00" in card and "`desk`: correctness 100%" in card
    assert not any(
        str(tmp_path_factory.getbasetemp()) in file.read_text(errors="ignore") for file in Path("merged").iterdir()
    )
    assert "is not empty" in cli("export", trained, "-o", "merged").stderr
    assert "has no figures" in cli("export", trained / "sft", "-o", "other", "--eval", "decert-eval").stderr


def test_a_served_judge_is_asked_with_its_own_prompt_and_policies(trained, name, server):
    server.models = {name: "base"}
    assert decert.Judge(trained, api_base=server.url)(*PAIR).verdict == "A"
    trained_on = [row["prompt"] for row in read_lines(trained.parent / "run/sft.jsonl")]
    assert {call.body["model"] for call in server.calls} == {name} and "handbook" in server.calls[0].prompt
    assert any(call.body["messages"] in trained_on for call in server.calls)


def test_the_client_refuses_a_server_that_lacks_the_adapter_or_ignores_it(trained, name, server):
    server.models = {"base": None, "decert-another": "base"}
    with pytest.raises(decert.InputError, match="has base, decert-another, and not this judge"):
        text_of(trained, api_base=server.url)
    server.models, server.idle_adapters = {name: "base"}, {name}
    with pytest.raises(EndpointError, match="not in effect"):
        text_of(trained, api_base=server.url)
    assert not server.calls


def test_serve_runs_vllm_on_loopback_for_the_length_of_a_block(trained, tiny_model, vllm, free_port):
    with decert.serve(trained, trained / "sft", port=free_port(), options=["--seed", "1"]) as server:
        assert decert.Judge(trained / "sft", api_base=server.api_base)(*PAIR).verdict == "A"
    start, stop = vllm()
    assert start["arguments"][:4] == ["serve", tiny_model, "--host", "127.0.0.1"] and not is_alive(start["pid"])
    assert "--enable-lora --max-lora-rank 16" in " ".join(start["arguments"]) and start["arguments"][-1] == "1"
    assert stop["models"] == [server.models[str(trained / "sft")]]


@pytest.mark.parametrize(("fault", "message"), [("--crash", "Out of memory"), ("--ignore-adapters", "not in effect")])
def test_a_server_that_fails_is_reported(fault, message, trained, vllm, free_port):
    with (
        pytest.raises(EndpointError, match=message),
        decert.serve(trained, port=free_port(), options=[fault], log="log"),
    ):
        pytest.fail("it was reported as ready")


def test_a_port_in_use_and_a_missing_vllm_are_named(trained, vllm, server, cli, monkeypatch):
    assert "cannot have port" in cli("serve", trained, "--port", server.server_port).stderr
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    result = cli("serve", trained)
    assert result.exit_code == 2 and 'pip install ".[vllm]"' in result.stderr


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_ending_the_command_ends_its_server(sent, status, trained, vllm, free_port):
    command = [
        sys.executable,
        "-m",
        "decert.workflows.cli",
        "serve",
        trained,
        "--port",
        str(free_port()),
        "--",
        "--seed",
        "1",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Ready") for line in process.stderr)
        time.sleep(0.2)
        process.send_signal(sent)
        process.stderr.read()  # the server holds it open until it ends
        assert process.wait(60) == status
    assert vllm()[-1]["event"] == "stop" and json.dumps(vllm()[0]["arguments"]).endswith('"--seed", "1"]')


@pytest.mark.parametrize(
    ("servers", "gpus", "expected"),
    [
        (1, 1, [("4", "")]),
        (1, 4, [("4,5,6,7", "--data-parallel-size 4")]),
        (2, 3, [("4,6", "--data-parallel-size 2"), ("5", "")]),
        (2, 1, [("4", "--gpu-memory-utilization 0.45")] * 2),
    ],
)
def test_servers_share_the_gpus_that_the_user_allows(servers, gpus, expected, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    plans = placed([Plan("model", port) for port in range(servers)], gpus)
    assert [(plan.devices, " ".join(plan.options)) for plan in plans] == expected
