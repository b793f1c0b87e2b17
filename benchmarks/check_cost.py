"""What does the default `decert check` cost with GPT-4o-mini, and how long does DeCert's own part take? A server on
loopback answers from the sample's labels, and tokens are counted as in audit_cost.py.

python benchmarks/check_cost.py
"""

import json
import os
import tempfile
import time

from audit_cost import USD_IN, USD_OUT, counted

import decert
from tests.sample_auditors import SampleOracle
from tests.stand_in import StandIn


def main():
    oracle = SampleOracle()
    with StandIn() as server, tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = folder  # a stand-in's standing is not worth keeping
        server.answer = lambda call: None if call.role == "probe" else counted(call, oracle.text_for(call))
        config = decert.load_config(preset="openai", overrides={"api_base": server.url})
        for name, brief in (("default", False), ("brief", True)):
            started = time.monotonic()
            used = decert.check(None, f"{folder}/{name}", config, brief=brief, quiet=True).usage.values()
            usd = sum(USD_IN * each.input_tokens + USD_OUT * each.output_tokens for each in used)
            calls, seconds = sum(each.calls for each in used), round(time.monotonic() - started, 1)
            print(json.dumps({"check": name, "calls": calls, "usd": round(usd, 3), "seconds": seconds}))


if __name__ == "__main__":
    main()
