"""How long does an audit take on a real vLLM server: by default and exhaustively? The pools are the bundled
sample's, less their labels. Each build has its own prefix cache. Start vLLM with --enable-prompt-tokens-details.

python benchmarks/real_server.py API_BASE MODEL [--pools N] [--pooled]
"""

import argparse
import json
import sys
import tempfile
import time
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import decert
from decert.data.source import SAMPLE
from tests.helpers import read_lines
from tests.oracle import withheld


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("api_base")
    parser.add_argument("model")
    parser.add_argument("--pools", type=int, default=8)
    parser.add_argument("--pooled", action="store_true", help="time a pooled build too")
    parser.add_argument("--out", type=Path, help="keep the run folders here")
    arguments = parser.parse_args()
    rows = withheld(read_lines(SAMPLE))

    def build(name, pools):
        exhaustive, pooled = name == "exhaustive", name in ("pooled", "warm-up")
        salts = {f"{role}.extra_body.cache_salt": uuid.uuid4().hex for role in ("analyzer", "verifier", "matcher")}
        server = {"model": f"hosted_vllm/{arguments.model}", "api_base": arguments.api_base, "timeout": 3600}
        config = decert.load_config(overrides={**server, **salts, "retries": 1, "pooled": pooled})
        with tempfile.TemporaryDirectory() as folder:
            started = time.monotonic()
            summary = decert.build(
                rows, Path(arguments.out or folder, name), config, exhaustive=exhaustive, limit=pools
            )
            return summary, time.monotonic() - started

    build("warm-up", 1)
    for name in ("default", "exhaustive", *["pooled"] * arguments.pooled):
        summary, seconds = build(name, arguments.pools)
        counts = ("calls", "input_tokens", "cached_tokens", "output_tokens")
        used = {count: sum(getattr(usage, count) for usage in summary.usage.values()) for count in counts}
        result = {"build": name, "seconds": round(seconds), **used, "failed_pools": len(summary.counts.failures)}
        print(json.dumps({**result, "rows": summary.counts.rows}), flush=True)


if __name__ == "__main__":
    main()
