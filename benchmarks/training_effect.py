"""Does training work? Trains on part of the bundled sample, and measures on the pairs that it held out.

python benchmarks/training_effect.py [--work FOLDER] [--set key=value ...]
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

import torch

import decert
from decert.config.written import parse_overrides
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.folders.rows import DpoRow
from decert.programs.local import models
from decert.training.examples import Encoder

MAX_NEW_TOKENS = 640


def certificates(judge, rows, work, config):
    """Greedy, with no grammar, in both orders."""
    [found] = decert.evaluate(rows, judge, work / "eval", config, max_tokens=MAX_NEW_TOKENS).judges
    right = found.figures["accuracy"].value + found.figures["swapped_accuracy"].value
    valid = 2 * found.figures["valid_certificates"].value
    return {"prompts": 2 * len(rows), "valid": round(valid * len(rows)), "right": round(right * len(rows))}


@torch.inference_mode()
def preferences(model, examples):
    """log p(chosen) - log p(rejected), for each pair."""

    def log_probability(prompt, reply):
        tokens = torch.tensor([[*prompt, *reply]], device=model.device)
        logits = model(tokens, logits_to_keep=len(reply) + 1).logits[0, :-1].float()
        return logits.log_softmax(-1).gather(1, tokens[0, -len(reply) :, None]).sum().item()

    return [log_probability(prompt, chosen) - log_probability(prompt, other) for prompt, chosen, other in examples.rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=None, help="keep the run and the judge here")
    parser.add_argument("--set", action="append", default=[])
    arguments = parser.parse_args()
    work = arguments.work or Path(tempfile.mkdtemp())
    config = decert.load_config(preset="cpu", overrides=parse_overrides(arguments.set))

    pools = [pool for _, pool, _ in read_rows(SAMPLE)]
    held_out = pools[3::4]  # every prompt is distinct, and each domain gives a quarter of its pairs
    for name, part in (("train", [pool for pool in pools if pool not in held_out]), ("held-out", held_out)):
        decert.build([json.loads(pool.to_json()) for pool in part], work / name, config)
    started = time.monotonic()
    judge = decert.train(work / "train", work / "judge", config)
    result = {
        "sft_rows": judge.sft.rows,
        "dpo_rows": judge.dpo.rows,
        "train_seconds": round(time.monotonic() - started),
    }

    tokenizer = models.load_chat_tokenizer(judge.base)
    pairs = {
        name: Encoder(tokenizer).examples(work / name / "dpo.jsonl", DpoRow, 8192) for name in ("train", "held-out")
    }
    gaps = {}
    for stage, adapter in (("dpo", work / "judge"), ("sft", work / "judge/sft")):
        # In fp32, since bf16's rounding is as large as a small change of margin.
        model = models.load_chat_model(str(adapter)).float().to(models.device())
        gaps[stage] = {name: preferences(model, examples) for name, examples in pairs.items()}
    for stage, name in (("sft", work / "judge/sft"), ("base", f"local/{judge.base}")):
        result[stage] = certificates(name, [json.loads(pool.to_json()) for pool in held_out], work, config)
    for name in pairs:
        both = zip(gaps["dpo"][name], gaps["sft"][name], strict=True)
        margins = [config.train.dpo.beta * (after - before) for after, before in both]
        result[f"{name} margin"] = {
            "pairs": len(margins),
            "positive": sum(margin > 0 for margin in margins),
            "mean": round(statistics.mean(margins), 3),
            "standard_error": round(statistics.stdev(margins) / len(margins) ** 0.5, 3),
        }
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
