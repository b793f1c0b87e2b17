import gzip
import json
import re
import shlex
from pathlib import Path

import pytest

from decert.certificate.policy import BUILT_IN_POLICIES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/**/README.md")]
STEM = BUILT_IN_POLICIES["stem"]
DATA_FILES = ("sft.jsonl", "dpo.jsonl", "scores.jsonl", "pools.jsonl")
# Settings under which each of the stand-in's replies, of 10 tokens, is as long as it may be, and costs $0.01.
CENT_A_REPLY = {
    "price": {"input": 0, "output": 1000},
    **{f"{role}.max_tokens": 10 for role in ("judges.0", "analyzer", "verifier", "matcher")},
}


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"{name} is not in a shared/ folder beside the checkout")
    return path


def documented(program):
    """The words after it, in each command of the docs that runs it."""
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES).replace("\\\n", "")
    return [shlex.split(words) for words in re.findall(rf"^\$ (?:\w+=\S+ )?{program} (.*)$", text, re.M)]


def read_lines(path):
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def data_files(run):
    return {name: (run / name).read_bytes() for name in DATA_FILES}


def block(criterion="correctness", winner="A", a="Response A gives 4.", b="Response B gives 5.", why="So it is."):
    return (
        f'<criterion name="{criterion}">\n<obs side="A">{a}</obs>\n<obs side="B">{b}</obs>\n'
        f'<result winner="{winner}">{why}</result>\n</criterion>\n'
    )


def certificate(*blocks, verdict="A", decision="On balance."):
    blocks = "".join(blocks or [block(winner=verdict)])
    return f"<comparison>\n{blocks}</comparison>\n<decision>{decision}</decision>\n<answer>[[{verdict}]]</answer>"


def pair(number=0, **fields):
    """The stand-in server knows the better response by the word "good"."""
    row = {"prompt": f"Question {number}?", "response_a": f"good {number}", "response_b": f"poor {number}"}
    return {"id": f"p{number}", **row, "winner": "A", **fields}


def issue(**fields):
    return {"issue": "Only one is right.", "criterion": "correctness", "importance": 3, "favors": "A", **fields}


def judgment(text=None, support=("yes", "yes", "yes"), **fields):
    matches = [{"issue": 1, "claim": 1, "match": "full"}]
    return {"text": text or certificate(), "support": list(support), "matches": matches, **fields}


def labelled(number=0, **fields):
    unsound = judgment(certificate(block(a="Response A sings.")), support=("no", "yes", "yes"))
    return pair(number, **{"issues": [issue()], "judgments": [judgment(), unsound], **fields})
