"""How many requests a second does one process make, as a whole build and as bare DSPy with litellm? Both send the same
text, schemas and parameters, at the same concurrency, to a server in another process that answers at once. They take
turns. With --plain, bare DSPy sends the text alone.

python benchmarks/request_rate.py [--workload FILE] [--concurrency N] [--rounds N] [--plain]
"""

import argparse
import asyncio
import json
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent))

import dspy

import decert
from decert.data.source import SAMPLE
from tests.helpers import read_lines
from tests.oracle import Oracle, withheld
from tests.stand_in import StandIn, replies

# Two names, so that what DeCert tells litellm of its model does not reach the other side.
MODEL, BARE_MODEL = "hosted_vllm/ours", "hosted_vllm/bare"


def serve(pools, pipe):
    server, oracle = StandIn(), Oracle(pools)
    bare = replies("<answer>yes</answer>")
    server.answer = lambda call: bare if "<task>" in call.prompt else oracle(call)
    pipe.send(server.url)
    while pipe.recv():
        pipe.send([call.body for call in server.calls])
        server.calls.clear()


def build_seconds(pools, address, concurrency):
    config = decert.load_config(overrides={"model": MODEL, "api_base": address, "concurrency": concurrency})
    with tempfile.TemporaryDirectory() as run:
        started = time.monotonic()
        assert decert.build(pools, run, config, skip_check=True, quiet=True).complete
        return time.monotonic() - started


async def bare_seconds(prompts, address, concurrency, plain=False):
    model = dspy.LM(BARE_MODEL, api_base=address, engine="litellm", cache=False, num_retries=0)
    predict, slots = dspy.Predict("task, material -> answer"), asyncio.Semaphore(concurrency)

    async def ask(model_name, messages, response_format, temperature, top_p, max_tokens, **extra_body):
        task, material = (message["content"] for message in messages)
        decoding = {"temperature": temperature, "top_p": top_p, "max_tokens": max_tokens, "extra_body": extra_body}
        config = {} if plain else {**decoding, "response_format": response_format}
        async with slots:
            await predict.acall(task=task, material=material, lm=model, config=config)

    started = time.monotonic()
    await asyncio.gather(*(ask(body.pop("model"), **body) for body in prompts))
    return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workload", type=Path, default=SAMPLE, help="fully labelled pools")
    parser.add_argument("--concurrency", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--plain", action="store_true")
    arguments = parser.parse_args()
    pools, (pipe, theirs) = read_lines(arguments.workload), multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(pools, theirs), daemon=True).start()
    address, rates = pipe.recv(), []

    def prompts_received():
        pipe.send(True)
        return pipe.recv()

    with asyncio.Runner() as runner:
        for _ in range(1 + arguments.rounds):  # the first round pays for the imports
            ours = build_seconds(withheld(pools), address, arguments.concurrency)
            prompts = prompts_received()
            bare = runner.run(bare_seconds(prompts, address, arguments.concurrency, arguments.plain))
            rates.append((len(prompts) / ours, len(prompts_received()) / bare))
    ours, bare = (round(median(each), 1) for each in zip(*rates[1:], strict=True))
    print(json.dumps({"requests": len(prompts), "decert": ours, "bare_dspy": bare, "ratio": round(ours / bare, 2)}))


if __name__ == "__main__":
    main()
