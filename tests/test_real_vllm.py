"""Opt-in, with a `vllm` command on the path. The variable holds its further options:

DECERT_TEST_VLLM="--dtype float32" pytest tests/test_real_vllm.py
"""

import os
import shlex
import subprocess

import pytest

import decert
from decert.data.source import SAMPLE
from tests.helpers import documented, read_lines

pytestmark = pytest.mark.skipif("DECERT_TEST_VLLM" not in os.environ, reason="DECERT_TEST_VLLM is not set")

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_train_serve_judge(run, free_port):
    settings = {"model": f"hosted_vllm/{MODEL}", "api_base": f"http://127.0.0.1:{free_port()}/v1"}
    settings |= {"vllm": {"options": shlex.split(os.environ["DECERT_TEST_VLLM"]), "judge_port": free_port()}}
    settings |= {
        "judges.0.samples": 1,
        "judges.0.max_tokens": 48,
        "train.dpo.epochs": 0,
        "selection.outcome_only": True,
    }
    config = decert.load_config(preset="cpu", overrides=settings)
    done = decert.run(SAMPLE, run, config, limit=4, holdout=2, sample_more=True, serve=True)
    assert done.run.usage["judge"].calls == 4 and done.evaluation.complete
    base, _, served = (
        [row["opinions"][0]["text"] for row in read_lines(run / each.verdicts)] for each in done.evaluation.judges
    )
    here = [ruling.opinions[0].text for ruling in decert.Judge(run / "judge", config).each(run / "held-out.jsonl")]
    assert [text[:40] for text in served] == [text[:40] for text in here] and served != base
    with decert.serve(run / "judge", config=config, log="vllm.log") as server:
        judge = decert.Judge(run / "judge", config, api_base=server.api_base, grammar=True, max_tokens=2048)
        assert [each.invalid for each in judge("What is 17 * 6?", "102", "112").opinions] == [None, None]


@pytest.mark.parametrize("words", documented("vllm serve"))
def test_vllm_takes_the_options_in_the_docs(words, tmp_path, free_port):
    """It gets as far as the model, which here is an empty folder."""
    options = [word.replace("10.0.0.1", "127.0.0.1") for word in words[1:]]
    command = ["vllm", "serve", tmp_path, *options, "--host", "127.0.0.1", "--port", str(free_port())]
    assert "config.json" in subprocess.run(command, capture_output=True, text=True, timeout=300).stderr
