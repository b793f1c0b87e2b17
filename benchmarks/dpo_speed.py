"""DeCert's DPO against TRL's, on one randomly initialised model and the same pairs, over the paper's 3 epochs.

python benchmarks/dpo_speed.py [--json] [--size 135m | 8b] [--pairs N] [--workload FILE]

Each trainer runs in a process of its own. The time is that of making the trainer, which computes any reference
log-probabilities beforehand, and of training.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from datasets import Dataset
from peft import LoraConfig, get_peft_model
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast, PrinterCallback

import decert
from decert.building.intake import take_in
from decert.building.work import Scope
from decert.config.training import TrainSettings
from decert.programs.local import models
from decert.programs.roles import judge_messages, judge_prompt
from decert.training.examples import Examples
from decert.training.trainers import SharingDPOTrainer, TokenizedDPOTrainer, dpo_arguments

# The shapes of SmolLM2-135M and of Qwen3-8B.
_NAMES = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
)
SIZES = {
    "135m": ("llama", (49152, 576, 1536, 30, 9, 3), {"tie_word_embeddings": True}),
    "8b": ("qwen3", (151936, 4096, 12288, 36, 32, 8), {"head_dim": 128}),
}
# The trainer, and what it changes of DeCert's arguments. TRL's defaults are to checkpoint and to run the reference in
# every step.
ARMS = {
    "stock": (TokenizedDPOTrainer, {"precompute_ref_log_probs": False}),
    "decert": (SharingDPOTrainer, {}),
    "tuned": (TokenizedDPOTrainer, {"activation_checkpointing": False}),
    "decert_tuned": (SharingDPOTrainer, {"activation_checkpointing": False}),
}
# Tokens of the prompt and of two certificates, at the quartiles of the cost workload.
QUARTILES = [(1013, 574, 610), (2180, 623, 623)]


def lengths_in(workload, count):
    """At even steps through its pools, by their length."""
    from decert.programs.gateway.prices import tokens_in

    config = decert.load_config(preset="openai")
    prompt, found = judge_prompt(config), []
    with take_in(workload, config, Scope(), None, None) as intake:
        for work in intake.pools():
            shown = "".join(turn["content"] for turn in judge_messages(prompt, work.pool, work.policy))
            found.append(tuple(map(tokens_in, (shown, *(each.text for each in work.judgments[:2])))))
    return [sorted(found, key=sum)[int((index + 0.5) * len(found) / count)] for index in range(count)]


def measure(arm, size, lengths, keep_checkpointing):
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    family, shape, extras = SIZES[size]
    config = AutoConfig.for_model(
        family, **dict(zip(_NAMES, shape, strict=True)), **extras, max_position_embeddings=32768
    )
    torch.manual_seed(0)
    with models.device():
        model = AutoModelForCausalLM.from_config(config, dtype=models.precision())
    model = get_peft_model(model, LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM"))
    random = np.random.default_rng(0)
    rows = [[random.integers(10, shape[0], length).tolist() for length in each] for each in lengths]
    pairs = Dataset.from_list(
        [dict(zip(("prompt_ids", "chosen_ids", "rejected_ids"), row, strict=True)) for row in rows]
    )
    trainer_class, changes = ARMS[arm]
    changes = {**changes, "save_strategy": "no", **({"activation_checkpointing": True} if keep_checkpointing else {})}
    on_gpu, tokenizer = (
        models.device().type == "cuda",
        PreTrainedTokenizerFast(tokenizer_object=Tokenizer(WordLevel({"<pad>": 0}, "<pad>")), eos_token="<pad>"),
    )
    if on_gpu and trainer_class is TokenizedDPOTrainer:  # as TRL has them
        torch.backends.cuda.enable_cudnn_sdp(True)
        changes["pad_to_multiple_of"] = "auto"
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainSettings(dpo={"batch_size": min(16, len(rows))})
        arguments = dpo_arguments(settings, Examples(rows, []), 0, Path(folder), **changes)
        started = time.perf_counter()
        try:
            trainer = trainer_class(model, args=arguments, train_dataset=pairs, processing_class=tokenizer)
            trainer.remove_callback(PrinterCallback)
            loss = trainer.train().training_loss
        except torch.OutOfMemoryError:
            return None
        seconds = time.perf_counter() - started
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peak = torch.cuda.max_memory_allocated() if on_gpu else resident
    return {"pairs_a_second": settings.dpo.epochs * len(rows) / seconds, "peak_memory_gb": peak / 1e9, "loss": loss}


def alone(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        found = process.submit(measure, *arguments).result()
    print(arguments[0], found, file=sys.stderr, flush=True)
    return found


def main():
    on_gpu = torch.cuda.is_available()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--size", choices=SIZES, default="8b" if on_gpu else "135m")
    parser.add_argument("--pairs", type=int, default=16 if on_gpu else 2)
    parser.add_argument("--workload", help="take the lengths from this file of pools")
    parser.add_argument("--tokens", type=int, help="give each sequence this many tokens, to see the peak memory")
    given = parser.parse_args()
    lengths = lengths_in(given.workload, given.pairs) if given.workload else (QUARTILES * given.pairs)[: given.pairs]
    if given.tokens:
        lengths = [(given.tokens - given.tokens // 4, given.tokens // 4, given.tokens // 4)] * given.pairs
    # Where a trainer does not fit without checkpointing, its best is with it.
    arms = {arm: alone(arm, given.size, lengths, False) or alone(arm, given.size, lengths, True) for arm in ARMS}
    if not all(arms.values()):
        sys.exit("The model does not fit this device.")
    rate = {arm: found["pairs_a_second"] for arm, found in arms.items()}
    result = {
        "speedup_vs_stock": rate["decert"] / rate["stock"],
        "speedup_vs_tuned": rate["decert_tuned"] / rate["tuned"],
        "peak_memory_gb": arms["decert"]["peak_memory_gb"],
        "device": torch.cuda.get_device_name() if on_gpu else "cpu",
        "precision": str(models.precision()),
        "size": given.size,
        "lengths": lengths,
        "arms": arms,
    }
    print(json.dumps(result, indent=2) if given.json else "\n".join(f"{key}: {value}" for key, value in result.items()))


if __name__ == "__main__":
    main()
