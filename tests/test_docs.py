"""The code, configs, rows and links in the docs."""

import json
import re
import shutil
from pathlib import Path

import pytest

import decert
from tests.helpers import PAGES, ROOT


def blocks(language):
    found = ((page, re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)) for page in PAGES)
    return [pytest.param(block, id=page.name) for page, texts in found for block in texts]


@pytest.mark.parametrize("block", blocks("yaml"))
def test_configs_load(block):
    Path("decert.yaml").write_text(block, encoding="utf-8")
    assert decert.load_config() != decert.load_config(preset="openai")


@pytest.mark.parametrize("block", blocks("json"))
def test_rows_build(block, run, configure):
    assert decert.build([json.loads(block)], run, configure(), exhaustive=True).counts.judgments["scored"]


@pytest.mark.parametrize("block", blocks("jsonl"))
def test_labelled_rows_are_measured(block, configure):
    [measured] = decert.check([json.loads(block)], config=configure()).roles
    assert measured.prompts == 1


@pytest.mark.parametrize("block", blocks("python"))
def test_code_runs(block, server, tiny_model, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    load_config = decert.load_config

    def at_the_stand_in(*arguments, overrides=None, **options):
        here = {"api_base": server.url, "train.base": tiny_model, "train.dpo.epochs": 1}
        return load_config(*arguments, overrides={**here, **(overrides or {})}, **options)

    monkeypatch.setattr(decert, "load_config", at_the_stand_in, raising=False)
    exec(block, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = (page.parent / name if name else page).read_text(encoding="utf-8", errors="replace")
        headings = re.findall(r"^#+ (.*)", target, re.M)
        assert not anchor or anchor in [re.sub(r"[^\w-]", "", each.lower().replace(" ", "-")) for each in headings]
