import os
import socket

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import decert
from decert.workflows.cli.app import app
from tests import stand_in_vllm
from tests.helpers import labelled, read_lines
from tests.stand_in import StandIn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def away_from_real_keys_and_configs(monkeypatch, tmp_path):
    for variable in list(os.environ):
        if variable.endswith(("_API_KEY", "_API_BASE")) or variable == "OPENAI_BASE_URL":
            monkeypatch.delenv(variable)
    monkeypatch.chdir(tmp_path)
    for module in ("folders.standings", "data.downloads"):
        monkeypatch.setattr(f"decert.{module}.user_cache_path", lambda name: tmp_path / "cache")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def server():
    with StandIn() as stand_in:
        yield stand_in
        stand_in.shutdown()


@pytest.fixture
def configure(server):
    """A config with every role at the stand-in server. Keys are dotted."""

    def load(overrides=None):
        defaults = {"model": "hosted_vllm/small", "api_base": server.url, "judges.0.samples": 4}
        return decert.load_config(overrides={**defaults, **(overrides or {})})

    return load


@pytest.fixture
def cli():
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tests.tiny_models import save_chat_model

    return save_chat_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_model):
    """A judge folder, trained on the prompts of pairs 0 to 3 under a policy of its own."""
    folder = tmp_path_factory.mktemp("trained")
    policy = {"correctness": {"weight": 1, "description": "Agrees with the handbook."}}
    settings = {
        "train.base": tiny_model,
        "train.sft.learning_rate": 0.01,
        "train.dpo.epochs": 1,
        "policies.desk": policy,
    }
    config = decert.load_config(preset="openai", overrides=settings)
    decert.build([labelled(number) for number in range(4)], folder / "run", config, quiet=True)
    decert.train(folder / "run", folder / "judge", config, quiet=True)
    return folder / "judge"


@pytest.fixture
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as unused:
            return unused.getsockname()[1]

    return find


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    """Puts a stand-in for the `vllm` command on the path. Gives a function that lists its starts and stops."""
    monkeypatch.setenv("PATH", f"{stand_in_vllm.installed(tmp_path / 'bin')}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return lambda: read_lines(tmp_path / "vllm-events.jsonl")
