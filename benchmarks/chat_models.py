"""How well, and how fast, do small models judge and analyze in this process? The pairs are the bundled sample's, and
their winners are model-labelled. One criterion keeps the certificates short.

python benchmarks/chat_models.py MODEL... [--pairs N]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import decert
from decert.data.reader import read_rows
from decert.data.source import SAMPLE

POLICY = {"correctness": {"weight": 1, "description": "Right, and does what was asked."}}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--pairs", type=int, default=12)
    arguments = parser.parse_args()
    fields = {"prompt", "response_a", "response_b", "winner"}
    rows = [pool.model_dump(include=fields) for _, pool, _ in read_rows(SAMPLE) if pool.domain != "multilingual"]
    for name in arguments.models:
        roles = {"judges.0.model": f"local/{name}", "analyzer.model": f"local/{name}", "judges.0.samples": 4}
        config = decert.load_config(preset="cpu", overrides={**roles, "policies.short": POLICY})
        with tempfile.TemporaryDirectory() as run:
            started = time.monotonic()
            decert.build(rows, run, config, exhaustive=True, limit=arguments.pairs, quiet=True)
            seconds = time.monotonic() - started
            pools = [pool for _, pool, _ in read_rows(Path(run) / "pools.jsonl")]
        found = [
            (decert.parse_certificate(judgment.text, config.policies["short"], judgment.finish_reason), pool.winner)
            for pool in pools
            for judgment in pool.judgments
        ]
        verdicts = [each.verdict == winner for each, winner in found if isinstance(each, decert.Certificate)]
        directions = [pool.issues[0].favors == pool.winner for pool in pools if pool.issues]
        result = {
            "model": name,
            "valid": f"{len(verdicts)}/{len(found)}",
            "right": sum(verdicts),
            "first_issue_favours_the_winner": f"{sum(directions)}/{len(pools)}",
            "seconds_a_pair": round(seconds / len(pools)),
            "first_issues": [pool.issues[0].issue for pool in pools[:4] if pool.issues],
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
