"""Times the commands and their Python functions, against a stand-in server that answers at once.

python benchmarks/commands.py [--pairs FILE] [--sizes 10 2777 120000 long] [--only NAME...] [--no-functions]

The pairs of FILE are repeated, each with a prompt of its own. `long` is 100 conversations of 200 turns. Work that calls
a model, and the Python functions, are timed up to --most-live rows. A function's time leaves out the imports.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import decert
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from tests.helpers import read_lines
from tests.stand_in import StandIn

# The command line, its function of an output and a config, and whether it calls a model.
TASKS = {
    "inspect": (
        "inspect pairs.jsonl",
        lambda out, config: sum(1 for _ in decert.inspect("pairs.jsonl", config, quiet=True)),
        False,
    ),
    "build --dry-run": (
        "build pairs.jsonl --dry-run",
        lambda out, config: decert.estimate("pairs.jsonl", out, config),
        False,
    ),
    "build, labelled": (
        "build pools.jsonl -o out",
        lambda *rest: decert.build("pools.jsonl", *rest, quiet=True),
        False,
    ),
    "audit, labelled": (
        "audit pools.jsonl -o out",
        lambda *rest: decert.audit("pools.jsonl", *rest, quiet=True),
        False,
    ),
    "eval --predictions": (
        "eval pairs.jsonl --predictions verdicts.jsonl -o out",
        lambda *rest: decert.evaluate("pairs.jsonl", (), *rest, predictions="verdicts.jsonl", quiet=True),
        False,
    ),
    "build": (
        "build pairs.jsonl -o out --skip-check",
        lambda *rest: decert.build("pairs.jsonl", *rest, skip_check=True, quiet=True),
        True,
    ),
    "audit": ("audit pairs.jsonl -o out", lambda *rest: decert.audit("pairs.jsonl", *rest, quiet=True), True),
    "eval": ("eval pairs.jsonl -o out", lambda *rest: decert.evaluate("pairs.jsonl", (), *rest, quiet=True), True),
    "judge": (
        "judge pairs.jsonl -o out",
        lambda out, config: decert.judge_file("pairs.jsonl", out, None, config, quiet=True),
        True,
    ),
}
# These take no rows of the user's, or a fixed number.
FIXED = {
    "--help": ("--help", None),
    "init": ("init -o out", lambda out, config: decert.init(out)),
    "demo": ("demo -o out", lambda out, config: decert.demo(out, quiet=True)),
    "check": ("check -o out", lambda *rest: decert.check(None, *rest, quiet=True)),
    "optimize": (
        f"optimize verifier --data {SAMPLE} --budget 100 -o out",
        lambda *rest: decert.optimize_prompt("verifier", SAMPLE, *rest, budget=100, quiet=True),
    ),
}
# In a small process between, since a child's peak memory starts at its parent's.
_MEASURE = """
import json, resource, subprocess, sys, time
started = time.monotonic()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps({"command": round(time.monotonic() - started, 2), "status": status, "peak_mb": round(peak)}))
"""


def write_inputs(source, size):
    labelled, pairs = read_lines(SAMPLE), [row.pool for row in read_rows(source)]
    turns = [
        {"role": role, "content": each.response_a[:1000]}
        for each, role in zip(islice(cycle(pairs), 200), cycle(["user", "assistant"]))
    ]
    with (
        Path("pairs.jsonl").open("w") as plain,
        Path("pools.jsonl").open("w") as pools,
        Path("verdicts.jsonl").open("w") as verdicts,
    ):
        for number, pool, labels in zip(range(100 if size == "long" else int(size)), cycle(pairs), cycle(labelled)):
            prompt = [
                *(turns if size == "long" else []),
                {"role": "user", "content": f"{number}. {pool.prompt[-1].content}"},
            ]
            row = {
                "id": number,
                "prompt": prompt,
                "response_a": pool.response_a,
                "response_b": pool.response_b,
                "winner": "AB"[number % 2],
            }
            print(json.dumps({**row, "rationale": f"Response A has point {number}. Response B lacks it."}), file=plain)
            print(json.dumps({**labels, **row, "judgments": labels["judgments"][:2]}), file=pools)
            print(json.dumps({"id": number, "verdict": "A", "swapped_verdict": "AB"[number % 3 == 0]}), file=verdicts)


def timed(words, function):
    with tempfile.TemporaryDirectory(dir=".") as folder:
        command = [sys.executable, "-m", "decert.workflows.cli", *words.replace("-o out", f"-o {folder}/out").split()]
        found = json.loads(subprocess.check_output([sys.executable, "-c", _MEASURE, *command]))
        if function:
            started = time.monotonic()
            function(Path(folder, "again"), decert.load_config())
            found["function"] = round(time.monotonic() - started, 2)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=Path, default=SAMPLE)
    parser.add_argument("--sizes", nargs="+", default=["10", "2777", "120000", "long"])
    parser.add_argument("--only", nargs="+", default=[*FIXED, *TASKS])
    parser.add_argument("--most-live", type=int, default=3000)
    parser.add_argument("--no-functions", action="store_true")
    given = parser.parse_args()
    source = given.pairs.resolve()
    with tempfile.TemporaryDirectory() as folder, StandIn() as server:
        os.chdir(folder)
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"  # the stand-in's standings are nobody's
        Path("decert.yaml").write_text(f"model: hosted_vllm/stand-in\napi_base: {server.url}\n")
        server.answer = lambda call: server.calls.clear()
        tasks = {name: task for name, task in TASKS.items() if name in given.only}
        write_inputs(source, 2)
        for name, (_, function, _) in tasks.items():
            function(f"warm {name}", decert.load_config())
        for name in (name for name in FIXED if name in given.only):
            print(json.dumps({"task": name, **timed(*FIXED[name])}), flush=True)
        for size in given.sizes:
            write_inputs(source, size)
            is_small = size == "long" or int(size) <= given.most_live
            for name, (words, function, is_live) in tasks.items():
                if is_small or not is_live:
                    print(
                        json.dumps(
                            {
                                "task": name,
                                "rows": size,
                                **timed(words, is_small and not given.no_functions and function),
                            }
                        ),
                        flush=True,
                    )


if __name__ == "__main__":
    main()
