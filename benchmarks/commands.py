"""Times the commands and their Python functions, against a server that answers at once and on a tiny random model.

python benchmarks/commands.py [--pairs FILE] [--sizes 10 2777 120000 long] [--only NAME...] [--no-functions]

The pairs of FILE are repeated, each with a prompt of its own. `long` is 100 conversations of 200 turns. Work that asks
a model about every row, and the Python functions, are timed up to --most-asked rows. Whole trainings are timed up to
--most-trained rows. A function's time leaves out the imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import decert
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from tests import stand_in_vllm
from tests.helpers import read_lines
from tests.stand_in import StandIn


class Task(NamedTuple):
    """`function` takes the output's path. `pace` says what each row costs. With `until`, the command is stopped once
    that file has content."""

    words: str
    function: Callable | None = None
    pace: str = "reads"
    until: str | None = None


def quiet(function, *arguments, **options):
    return lambda out: getattr(decert, function)(*arguments, out=out, quiet=True, **options)


def serve(_):
    with decert.serve("judge", quiet=True):
        pass


_ONE_STEP = "--set train.save_steps=1 --set train.sft.batch_size=1"
_FIRST_CHECKPOINT = "checkpoints/sft/checkpoint-1/trainer_state.json"
TASKS = {
    "inspect": Task("inspect pairs.jsonl", lambda _: sum(1 for _ in decert.inspect("pairs.jsonl", quiet=True))),
    "build --dry-run": Task("build pairs.jsonl --dry-run", lambda _: decert.estimate("pairs.jsonl")),
    "build, labelled": Task("build pools.jsonl -o OUT", quiet("build", "pools.jsonl")),
    "audit, labelled": Task("audit pools.jsonl -o OUT", quiet("audit", "pools.jsonl")),
    "eval --predictions": Task(
        "eval pairs.jsonl --predictions verdicts.jsonl -o OUT",
        quiet("evaluate", "pairs.jsonl", predictions="verdicts.jsonl"),
    ),
    "check": Task("check --data pools.jsonl --limit 20 -o OUT", quiet("check", "pools.jsonl", limit=20)),
    "optimize": Task(
        "optimize judge --data pairs.jsonl --budget 100 --limit 50 -o OUT",
        quiet("optimize_prompt", "judge", "pairs.jsonl", budget=100, limit=50),
    ),
    "train, first step": Task(f"train built -o OUT {_ONE_STEP}", until=f"OUT/{_FIRST_CHECKPOINT}"),
    "run, first step": Task(f"run pools.jsonl -o OUT {_ONE_STEP}", until=f"OUT/judge/{_FIRST_CHECKPOINT}"),
    "build": Task("build pairs.jsonl -o OUT --skip-check", quiet("build", "pairs.jsonl", skip_check=True), "asks"),
    "audit": Task("audit pairs.jsonl -o OUT", quiet("audit", "pairs.jsonl"), "asks"),
    "eval": Task("eval pairs.jsonl -o OUT", quiet("evaluate", "pairs.jsonl"), "asks"),
    "judge": Task("judge pairs.jsonl -o OUT", quiet("judge_file", "pairs.jsonl"), "asks"),
    "train": Task("train built -o OUT", quiet("train", "built"), "trains"),
    "run": Task(
        "run pairs.jsonl -o OUT --skip-check --max-tokens 8",
        quiet("run", "pairs.jsonl", skip_check=True, max_tokens=8),
        "trains",
    ),
}
# These take no rows.
FIXED = {
    "--help": Task("--help"),
    "init": Task("init -o OUT", lambda out: decert.init(out)),
    "demo": Task("demo -o OUT", quiet("demo")),
    "serve": Task("serve judge --json", serve, until="printed"),
    "export": Task("export judge -o OUT", lambda out: decert.export("judge", out)),
}
# In a small process between, since a child's peak memory starts at its parent's.
_MEASURE = """
import json, os, resource, subprocess, sys, time
until, *command = sys.argv[1:]
started = time.monotonic()
process = subprocess.Popen(command, stdout=open("printed" if until else os.devnull, "w"), stderr=open("said", "w"))
while process.poll() is None and not (os.path.exists(until) and os.path.getsize(until)):
    time.sleep(0.01)
seconds, status = round(time.monotonic() - started, 2), process.poll() or 0
process.terminate()
process.wait()
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({"command": seconds, "status": status, "peak_mb": round(peak)}))
"""


def write_inputs(source, size):
    labelled, pairs = read_lines(SAMPLE), [row.pool for row in read_rows(source)]
    turns = [
        {"role": role, "content": each.response_a[:1000]}
        for each, role in zip(islice(cycle(pairs), 200 if size == "long" else 0), cycle(["user", "assistant"]))
    ]
    with (
        Path("pairs.jsonl").open("w") as plain,
        Path("pools.jsonl").open("w") as pools,
        Path("verdicts.jsonl").open("w") as verdicts,
    ):
        for number, pool, labels in zip(range(100 if size == "long" else int(size)), cycle(pairs), cycle(labelled)):
            prompt = [*turns, {"role": "user", "content": f"{number}. {pool.prompt[-1].content}"}]
            row = {"id": number, "prompt": prompt, "response_a": pool.response_a, "response_b": pool.response_b}
            row["winner"] = "AB"[number % 2]
            print(json.dumps({**row, "rationale": f"Response A has point {number}. Response B lacks it."}), file=plain)
            print(json.dumps({**labels, **row, "judgments": labels["judgments"][:2]}), file=pools)
            print(json.dumps({"id": number, "verdict": "A", "swapped_verdict": "AB"[number % 3 == 0]}), file=verdicts)


def timed(task, with_function):
    """A command that refuses its input has no function's time, and says why."""
    with tempfile.TemporaryDirectory(dir=".") as folder:
        words, until = (text.replace("OUT", f"{folder}/out") for text in (task.words, task.until or ""))
        command = [sys.executable, "-c", _MEASURE, until, sys.executable, "-m", "decert.workflows.cli", *words.split()]
        found = json.loads(subprocess.check_output(command))
        if found["status"] == 2:
            found["refused"] = Path("said").read_text().splitlines()[-1]
        elif task.function and with_function:
            started = time.monotonic()
            task.function(Path(folder, "again"))
            found["function"] = round(time.monotonic() - started, 2)
    return found


def prepare(server):
    """A config, a judge and a `vllm` command. This also does the imports."""
    from tests.tiny_models import save_chat_model

    os.environ["XDG_CACHE_HOME"] = str(Path("cache").resolve())  # the stand-in's standings are nobody's
    os.environ["PATH"] = f"{stand_in_vllm.installed(Path('bin').resolve())}{os.pathsep}{os.environ['PATH']}"
    train = {"base": save_chat_model(Path("tiny")), "dpo": {"epochs": 1}}
    Path("decert.yaml").write_text(
        json.dumps({"model": "hosted_vllm/stand-in", "api_base": server.url, "train": train})
    )
    server.answer = lambda call: server.calls.clear()
    write_inputs(SAMPLE, 4)
    TASKS["run"].function("warm")
    Path("warm/judge").rename("judge")
    for name in decert.__all__:
        getattr(decert, name)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=Path, default=SAMPLE)
    parser.add_argument("--sizes", nargs="+", default=["10", "2777", "120000", "long"])
    parser.add_argument("--only", nargs="+", default=[*FIXED, *TASKS])
    parser.add_argument("--most-asked", type=int, default=3000)
    parser.add_argument("--most-trained", type=int, default=10)
    parser.add_argument("--no-functions", action="store_true")
    given = parser.parse_args()
    source = given.pairs.resolve()
    with tempfile.TemporaryDirectory() as folder, StandIn() as server:
        os.chdir(folder)
        prepare(server)
        for name in (name for name in FIXED if name in given.only):
            print(json.dumps({"task": name, **timed(FIXED[name], not given.no_functions)}), flush=True)
        for size in given.sizes:
            write_inputs(source, size)
            rows = 100 if size == "long" else int(size)
            fits = {"reads": True, "asks": rows <= given.most_asked, "trains": rows <= given.most_trained}
            tasks = {name: task for name, task in TASKS.items() if name in given.only and fits[task.pace]}
            if any(name.startswith("train") for name in tasks):
                decert.build("pools.jsonl", "built", quiet=True)
            for name, task in tasks.items():
                found = timed(task, fits["asks"] and not given.no_functions)
                print(json.dumps({"task": name, "rows": size, **found}), flush=True)


if __name__ == "__main__":
    main()
