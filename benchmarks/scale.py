"""How do a build's time and memory grow with the number of fully labelled pools? A workload's pools are repeated, each
with a prompt of its own. It needs about 150 kB of temporary disk for each pool.

python benchmarks/scale.py [--workload FILE] [--pools N...]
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

from tests.helpers import ROOT, read_lines


def measure(pools, count):
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "pools.jsonl")
        with data.open("w", encoding="utf-8") as file:
            for number, pool in enumerate(islice(cycle(pools), count)):
                turns = (
                    [{"role": "user", "content": pool["prompt"]}] if isinstance(pool["prompt"], str) else pool["prompt"]
                )
                prompt = [{"role": "system", "content": f"Copy {number}."}, *turns]
                print(json.dumps({**pool, "id": f"copy-{number}", "prompt": prompt}), file=file)
        command = [sys.executable, "-m", "decert.workflows.cli", "build", data, "-o", "run", "--preset", "openai"]
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
        seconds = time.monotonic() - started
    assert status == 0
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "pools": count,
        "seconds": round(seconds, 1),
        "ms_a_pool": round(1000 * seconds / count, 2),
        "peak_mb": round(megabytes),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", type=Path, default=ROOT / "decert/sample/pools.jsonl")
    parser.add_argument("--pools", type=int, nargs="+", default=[12_000, 120_000])
    arguments = parser.parse_args()
    for count in arguments.pools:
        print(json.dumps(measure(read_lines(arguments.workload), count)), flush=True)


if __name__ == "__main__":
    main()
