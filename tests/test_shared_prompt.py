"""DPO with the prompt read once is TRL's DPO."""

import numpy as np
import pytest
import torch
import transformers
from datasets import Dataset
from peft import LoraConfig, get_peft_model

from decert.config.training import TrainSettings
from decert.programs.local import models
from decert.training.examples import Examples
from decert.training.shared_prompt import ARCHITECTURES, can_share
from decert.training.trainers import SharingDPOTrainer, TokenizedDPOTrainer, dpo_arguments, dpo_trainer
from tests.tiny_models import SIZES, tokenizer_of

LENGTHS = [(40, 9, 17), (25, 12, 3), (1, 1, 1)]
ROWS = [
    [
        np.random.default_rng(index).integers(10, 1500, length + 3)[-length:].tolist()
        for index, length in enumerate(each)
    ]
    for each in LENGTHS
]


@pytest.fixture(scope="module")
def tokenizer():
    return tokenizer_of("qwen3")


def model_of(architecture, **changes):
    torch.manual_seed(0)
    sizes = {**SIZES, "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8, "num_hidden_layers": 4}
    fields = {"vocab_size": 1500, "pad_token_id": 0, "initializer_range": 0.2, "sliding_window": None, **changes}
    model = transformers.AutoModelForCausalLM.from_config(
        transformers.AutoConfig.for_model(architecture, **sizes, **fields)
    )
    return get_peft_model(model, LoraConfig(target_modules="all-linear", task_type="CAUSAL_LM"))


def losses_and_gradients(trainer_class, model, tokenizer, folder, **changes):
    pairs = Dataset.from_list(
        [dict(zip(("prompt_ids", "chosen_ids", "rejected_ids"), row, strict=True)) for row in ROWS]
    )
    arguments = dpo_arguments(TrainSettings(), Examples(ROWS, []), 0, folder, **changes)
    trainer = trainer_class(model, args=arguments, train_dataset=pairs, processing_class=tokenizer)
    weights = [each for name, each in model.named_parameters() if "lora_" in name and ".default." in name]
    torch.manual_seed(1)
    for each in weights:  # away from the reference, where every loss is log 2
        each.data.add_(0.05 * torch.randn_like(each))
    if arguments.activation_checkpointing:
        model.activation_checkpointing_enable()
    model.train()
    losses = [trainer.compute_loss(model, trainer.data_collator([row])) for row in trainer.train_dataset]
    gradients = torch.cat([each.flatten() for each in torch.autograd.grad(sum(losses), weights)])
    return torch.stack(losses).detach(), gradients, trainer._metrics["train"]


@pytest.mark.parametrize("checkpointing", [False, True])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_loss_gradients_and_metrics_equal_stock_trls(architecture, checkpointing, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(models, "has_fast_bf16", lambda: False)
    model, widths = model_of(architecture), []
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: widths.append(tuple(inputs[0].shape)))
    assert can_share(model.config)
    ours = losses_and_gradients(SharingDPOTrainer, model, tokenizer, tmp_path, activation_checkpointing=checkpointing)
    stock = losses_and_gradients(
        TokenizedDPOTrainer, model_of(architecture), tokenizer, tmp_path, precompute_ref_log_probs=False
    )
    assert widths == [(1, sum(each)) for each in LENGTHS] * 2 and (stock[0] - 0.693).abs().max() > 0.02
    torch.testing.assert_close(ours[:2], stock[:2], rtol=1e-4, atol=1e-5)
    assert ours[2] == {name: pytest.approx(values, abs=1e-3) for name, values in stock[2].items()}


def test_it_runs_in_bf16(tokenizer, tmp_path):
    found = [
        losses_and_gradients(kind, model_of("qwen3").bfloat16(), tokenizer, tmp_path, bf16=True)[1].float()
        for kind in (SharingDPOTrainer, TokenizedDPOTrainer)
    ]
    assert torch.cosine_similarity(*found, dim=0) > 0.98


@pytest.mark.parametrize(
    ("architecture", "changes"),
    [
        ("mistral", {"sliding_window": 16}),
        ("qwen3", {"use_sliding_window": True, "sliding_window": 16, "max_window_layers": 2}),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}),
        ("gemma2", {"sliding_window": 4096}),
    ],
)
def test_any_other_model_gets_stock_trl(architecture, changes, tokenizer, tmp_path):
    model = model_of(architecture, **changes)
    model.save_pretrained(tmp_path / "adapter")
    model.unload().save_pretrained(tmp_path / "base")
    settings = TrainSettings(base=str(tmp_path / "base"))
    assert (
        type(dpo_trainer(Examples(ROWS, []), tokenizer, settings, 0, tmp_path, tmp_path / "adapter"))
        is TokenizedDPOTrainer
    )
