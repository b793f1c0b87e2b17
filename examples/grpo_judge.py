"""Trains a judge with GRPO, on the audited score of its certificates. Start from one that knows the form.

decert export judges/first -o judges/merged
python examples/grpo_judge.py examples/pairs.jsonl --model judges/merged --judge judges/merged --set preset=vllm
"""

import argparse

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

import decert
from decert.config.written import parse_overrides
from decert.folders.judge import JudgeFolder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="judges/merged", help="the model to train")
    parser.add_argument("--judge", help="the judge folder whose prompt and policies hold")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--max-tokens", type=int, default=2048)
    parser.add_argument("--set", action="append", default=[], help="a setting, over ./decert.yaml")
    given = parser.parse_args()
    config = decert.load_config(overrides=parse_overrides(given.set))

    reward = decert.CertificateReward(config, judge=given.judge, max_completion_length=given.max_tokens)
    rows = reward.rows(given.data)
    settings = GRPOConfig(
        output_dir="grpo",
        max_steps=given.steps,
        learning_rate=1e-5,
        num_generations=8,
        per_device_train_batch_size=8,
        max_completion_length=given.max_tokens,
        chat_template_kwargs={"enable_thinking": False},
        # Beside a second reward, TRL's default would make a missing reward the worst of its group.
        multi_objective_aggregation="normalize_then_sum",
        use_cpu=not torch.cuda.is_available(),
        bf16=torch.cuda.is_available(),
        logging_steps=1,
    )
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM")
    trainer = GRPOTrainer(given.model, reward, settings, Dataset.from_list(rows), peft_config=lora)
    trainer.train()
    trainer.save_model()
    if given.judge:  # with its prompt and policies, the adapter is a judge folder
        summary = JudgeFolder(given.judge).read_summary()
        JudgeFolder("grpo").finish(summary.model_copy(update={"base": given.model, "data": None}))
    return trainer


if __name__ == "__main__":
    main()
