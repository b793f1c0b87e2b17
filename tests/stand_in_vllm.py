"""A `vllm` command that serves the stand-in, and notes each start and stop in vllm-events.jsonl."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

from tests.stand_in import StandIn


def installed(folder):
    folder.mkdir()
    root = Path(__file__).parent.parent
    (folder / "vllm").write_text(
        f'#!/bin/sh\nPYTHONPATH="{root}" exec "{sys.executable}" -m tests.stand_in_vllm "$@"\n'
    )
    (folder / "vllm").chmod(0o755)
    return folder


def note(**event):
    with Path("vllm-events.jsonl").open("a") as events:
        print(json.dumps({"judges": len(list(Path().rglob("judge.json"))), **event}), file=events)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs=2)
    parser.add_argument("--port", type=int)
    parser.add_argument("--lora-modules", nargs="+", type=json.loads, default=[])
    parser.add_argument("--served-model-name")
    for fault in ("--crash", "--ignore-adapters"):
        parser.add_argument(fault, action="store_true")
    given, _ = parser.parse_known_args()
    if given.crash:
        sys.exit("Out of memory.")
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    note(event="start", arguments=sys.argv[1:], devices=os.environ.get("CUDA_VISIBLE_DEVICES"), pid=os.getpid())
    base = given.served_model_name or given.words[1]
    server = StandIn(given.port)
    server.models = {base: None, **{module["name"]: base for module in given.lora_modules}}
    server.idle_adapters = set(server.models) if given.ignore_adapters else set()
    signal.sigwait([signal.SIGTERM])
    note(event="stop", calls=len(server.calls), models=sorted({call.body["model"] for call in server.calls}))


if __name__ == "__main__":
    main()
