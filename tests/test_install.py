"""The package as users get it: installed outside the checkout, with no extra."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from uv import find_uv_bin

from tests.helpers import ROOT, pair, write_lines


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of the working tree, without what git ignores."""
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, tmp_path / "source" / name)
    return tmp_path / "source"


def as_wheel(source):
    call(find_uv_bin(), "build", "--wheel", cwd=source)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m."],
    ):
        call("git", *command, cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_the_installed_package_builds(packaged, source, server):
    call(find_uv_bin(), "venv", "--python", sys.executable, "env")
    call(find_uv_bin(), "pip", "install", "--python", "env", "--constraint", ROOT / "constraints.txt", packaged(source))
    shutil.rmtree(source)
    [installed] = Path("env/lib").glob("python*/site-packages")
    assert not any((installed / name).exists() for name in ("torch", "training", "programs", "tests"))

    assert json.loads(call("env/bin/decert", "demo", "--json"))["run"]["counts"]["sft_targets"] == 44
    call("env/bin/decert", "init", "--preset", "vllm")
    data = write_lines(Path("rows.jsonl"), [pair()])
    built = call("env/bin/decert", "build", data, "-o", "run", "--set", f"api_base={server.url}", "--json")
    assert json.loads(built)["counts"]["dpo_pairs"] == 1
