"""TRL's trainers, set up for the two stages of B.1."""

import math
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, BitsAndBytesConfig
from trl.trainer.dpo_config import DPOConfig
from trl.trainer.dpo_trainer import DPOTrainer
from trl.trainer.sft_config import SFTConfig
from trl.trainer.sft_trainer import SFTTrainer

from decert.config.training import StageSettings, TrainSettings
from decert.errors import require_extra
from decert.programs.local import models
from decert.training.examples import Examples
from decert.training.ranks import rank, wait_for_all, world_size
from decert.training.shared_prompt import SharedPromptDPOTrainer, can_share

_NO_LOSS = -100

# TRL would report each training run to the Hub.
huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
# cuDNN's attention plans anew for each length, which TRL answers by padding. The flash kernel needs neither.
torch.backends.cuda.enable_cudnn_sdp(False)


def sft_trainer(examples: Examples, tokenizer: Any, settings: TrainSettings, seed: int, checkpoints: Path) -> Any:
    """Eq. 23: the loss is on the completion only."""
    columns = {
        "input_ids": [np.concatenate(row) for row in examples.rows],
        "labels": [np.concatenate([np.full_like(prompt, _NO_LOSS), reply]) for prompt, reply in examples.rows],
    }
    lora, arguments = settings.lora, SFTConfig(**_arguments(settings, settings.sft, examples, seed, checkpoints))
    trainer = SFTTrainer(
        _base_model(settings, arguments),
        args=_on_one_device(arguments),
        train_dataset=Dataset.from_dict(columns),
        processing_class=tokenizer,
        peft_config=LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    return _in_full_precision(trainer)


def dpo_trainer(
    examples: Examples, tokenizer: Any, settings: TrainSettings, seed: int, checkpoints: Path, sft_adapter: Path
) -> Any:
    """Eq. 24. The SFT adapter is both the start and the reference, whose log-probabilities are computed once."""
    columns = zip(("prompt_ids", "chosen_ids", "rejected_ids"), zip(*examples.rows, strict=True), strict=True)
    arguments = dpo_arguments(settings, examples, seed, checkpoints)
    model = PeftModel.from_pretrained(_base_model(settings, arguments), sft_adapter, is_trainable=True)
    trainer = (SharingDPOTrainer if can_share(model.config) else TokenizedDPOTrainer)(
        model,
        args=arguments,
        train_dataset=_on_disk({name: list(column) for name, column in columns}, checkpoints / "pairs"),
        processing_class=tokenizer,
    )
    if "ref" in model.peft_config:
        model.delete_adapter("ref")  # TRL's frozen copy has done its work, and would be saved beside the judge
    return _in_full_precision(trainer)


def dpo_arguments(settings: TrainSettings, examples: Examples, seed: int, checkpoints: Path, **changes: Any) -> Any:
    own = {"beta": settings.dpo.beta, "precompute_ref_log_probs": True, **changes}
    return _on_one_device(DPOConfig(**_arguments(settings, settings.dpo, examples, seed, checkpoints) | own))


class TokenizedDPOTrainer(DPOTrainer):
    def _prepare_dataset(self, dataset: Any, *_: Any, **__: Any) -> Any:
        return dataset


class SharingDPOTrainer(SharedPromptDPOTrainer, TokenizedDPOTrainer):
    pass


def _base_model(settings: TrainSettings, arguments: Any) -> Any:
    """Straight onto this process's device, so that several processes do not each hold a copy in main memory."""
    options: dict[str, Any] = {"device_map": {"": arguments.device}}
    if settings.qlora:
        require_extra("qlora")
        four_bits = {"bnb_4bit_quant_type": "nf4", "bnb_4bit_use_double_quant": True}
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_compute_dtype=models.precision(), **four_bits
        )
    return models.load_model(AutoModelForCausalLM, settings.base, **options)


def _in_full_precision(trainer: Any) -> Any:
    """On a 4-bit base, TRL puts the adapter in bf16, to which most of DPO's small steps would add nothing."""
    for weights in (each for each in trainer.model.parameters() if each.requires_grad):
        weights.data = weights.data.float()
    return trainer


def _on_disk(columns: dict[str, Any], folder: Path) -> Any:
    """TRL leaves the reference's log-probabilities beside the rows, where every process and a resumed run find them."""
    if rank() == 0:
        Dataset.from_dict(columns).save_to_disk(folder)
    wait_for_all()
    return Dataset.load_from_disk(folder)


def _arguments(
    settings: TrainSettings, stage: StageSettings, examples: Examples, seed: int, checkpoints: Path
) -> dict[str, Any]:
    batch_size = stage.batch_size_for(len(examples.rows), world_size())
    steps = stage.epochs * math.ceil(len(examples.rows) / batch_size)
    return {
        "output_dir": str(checkpoints),
        "num_train_epochs": stage.epochs,
        "learning_rate": stage.learning_rate,
        "lr_scheduler_type": stage.schedule,
        # The warm-up starts at a rate of 0, so it must leave a step to learn in.
        "warmup_steps": min(math.ceil(stage.warmup * steps), steps - 1),
        "optim": stage.optimizer,
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": batch_size // world_size(),
        "ddp_find_unused_parameters": False,
        "activation_checkpointing": settings.activation_checkpointing,
        "max_length": None,  # TRL would cut each row at 1,024 tokens
        "bf16": models.precision() == torch.bfloat16,
        "fp16": models.precision() == torch.float16,
        "use_cpu": models.device().type == "cpu",
        "pad_to_multiple_of": None,
        "seed": seed,
        "save_steps": settings.save_steps,
        "save_total_limit": 2,
        "logging_steps": 1,
        "disable_tqdm": True,
        "run_name": f"{checkpoints.parent.parent.name}-{checkpoints.name}",
        "report_to": settings.report_to or "none",
    }


def _on_one_device(arguments: Any) -> Any:
    """Seeing several GPUs, transformers would multiply the batch by their number."""
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments
