"""What does it cost to audit a workload? DeCert gets the pairs and the certificates' text. A server on loopback answers
from the withheld labels, and counts the cl100k_base tokens of the messages, the schema and the reply.

python benchmarks/audit_cost.py --workload FILE [--pooled | --exhaustive] [--json]
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import decert
from decert.programs.gateway.litellm_setup import litellm
from tests.helpers import read_lines
from tests.oracle import Oracle, compact, selection_of, withheld
from tests.stand_in import StandIn, replies

USD_IN, USD_OUT = 0.15e-6, 0.60e-6


def tokens_in(text):
    return len(litellm.encoding.encode_ordinary(text))


def counted(call, text):
    sent = [compact(call.schema), *(message["content"] for message in call.body["messages"])]
    return replies(text, tokens=(sum(map(tokens_in, sent)), tokens_in(text)))


def measure(pools, folder, pooled=False, exhaustive=False):
    assert litellm.encoding.name == "cl100k_base"
    oracle, used = Oracle(pools), [(0, 0)]

    def answer(call):
        _, body, _ = response = counted(call, oracle.text_for(call))
        used.append((body["usage"]["prompt_tokens"], body["usage"]["completion_tokens"]))
        return response

    with StandIn() as server:
        server.answer = answer
        config = decert.load_config(preset="openai", overrides={"api_base": server.url, "pooled": pooled})
        estimate = decert.estimate(withheld(pools), config=config, exhaustive=exhaustive)
        unasked = {"yes": True, "skip_check": True, "quiet": True}
        summary = decert.build(withheld(pools), folder / "live", config, exhaustive=exhaustive, **unasked)
        read, written = map(sum, zip(*used, strict=True))
        calls = len(server.calls)
        decert.build(pools, folder / "labelled", config, quiet=True)
    return {
        "calls": calls,
        "input_tokens": read,
        "output_tokens": written,
        "usd": round(read * USD_IN + written * USD_OUT, 6),
        "selection_matches": summary.complete and selection_of(folder / "live") == selection_of(folder / "labelled"),
        "estimated_calls": sum(usage.calls for usage in estimate.usage.values()),
        "estimated_usd": round(estimate.usd, 6),
        "by_role": {role: usage.model_dump() for role, usage in summary.usage.items()},
        "estimated_by_role": {role: usage.model_dump() for role, usage in estimate.usage.items()},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", type=Path, required=True, help="fully labelled pools, as JSON Lines (.gz too)")
    parser.add_argument("--pooled", action="store_true")
    parser.add_argument("--exhaustive", action="store_true")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    os.environ.pop("OPENAI_API_KEY", None)  # the stand-in has no use for it
    with tempfile.TemporaryDirectory() as folder:
        result = measure(read_lines(arguments.workload), Path(folder), arguments.pooled, arguments.exhaustive)
    print(json.dumps(result) if arguments.json else "\n".join(f"{name}: {value}" for name, value in result.items()))


if __name__ == "__main__":
    main()
