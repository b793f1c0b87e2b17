"""Trains a policy with GRPO, on a judge's ranking of its completions. It takes the prompts of a file of pairs.

python examples/grpo_policy.py examples/pairs.jsonl --judge judges/first --api-base http://127.0.0.1:8090/v1
"""

import argparse

import torch
from datasets import Dataset
from peft import LoraConfig
from trl import GRPOConfig, GRPOTrainer

import decert
from decert.config.written import parse_overrides


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="Qwen/Qwen3-0.6B", help="the model to train")
    parser.add_argument("--judge", help="a judge folder or a model")
    parser.add_argument("--api-base", help="the server from `decert serve`")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--max-tokens", type=int, default=512)
    parser.add_argument("--set", action="append", default=[], help="a setting, over ./decert.yaml")
    given = parser.parse_args()
    config = decert.load_config(overrides=parse_overrides(given.set))

    reward = decert.JudgeReward(given.judge, config, api_base=given.api_base)
    rows = [
        {"prompt": [{"role": turn.role, "content": turn.content} for turn in pool.prompt], "domain": pool.domain}
        for pool in decert.inspect(given.data, config)
    ]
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
    return trainer


if __name__ == "__main__":
    main()
