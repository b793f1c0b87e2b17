import os

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import decert
from decert.workflows.cli.app import app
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
