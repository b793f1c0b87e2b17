"""DPO that reads a pair's prompt once.

TRL gives the model two rows, which start alike. Here it gets one: the prompt, the chosen reply, then the rejected one,
which attends to the prompt and to itself. No mask or cache is kept, so activation checkpointing works as it is.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface
from trl.trainer.dpo_trainer import DPOTrainer

_ATTENTION = "decert_shared_prompt"
# In these, tokens meet only in plain causal attention. The tests hold each to TRL's own result.
ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
_BY_TOKEN = ("log_probs", "entropy", "mean_logits", "is_top1")


def can_share(config: Any) -> bool:
    """A window, or rotations that depend on the row's length, would see the packed row as another text."""
    has_window = getattr(config, "sliding_window", None) is not None
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type", "default")
    is_plain = not has_window and rope not in ("dynamic", "longrope") and not getattr(config, "attention_dropout", 0)
    return config.model_type in ARCHITECTURES and is_plain


class SharedPromptDPOTrainer(DPOTrainer):
    """For a PEFT model, one pair at a time, with the reference's log-probabilities computed beforehand."""

    def __init__(self, model: Any, **arguments: Any) -> None:
        model.set_attn_implementation(_ATTENTION)
        self._backbone = model.get_base_model().base_model
        super().__init__(model, **arguments)

    def compute_ref_log_probs(self, model: Any, inputs: Any) -> Any:
        return super().compute_ref_log_probs(partial(self._as_one_row, model), inputs)  # type: ignore[no-untyped-call]

    def _compute_loss(self, model: Any, inputs: Any, return_outputs: bool) -> Any:
        return super()._compute_loss(partial(self._as_one_row, model), inputs, return_outputs)  # type: ignore[no-untyped-call]

    def _as_one_row(self, model: Any, input_ids: Tensor, attention_mask: Tensor, labels: Tensor, **options: Any) -> Any:
        is_reply = labels != -100
        (first, second), (chosen, rejected) = attention_mask.sum(1).tolist(), is_reply.sum(1).tolist()
        prompt, places = first - chosen, torch.arange(first + rejected, device=input_ids.device)
        # Only the positions that predict a reply's token go through the head. The prompt's last predicts two.
        scored = torch.cat([places[prompt - 1 : first - 1], places[prompt - 1 : prompt], places[first:-1]])
        with self._backbone.norm.register_forward_pre_hook(lambda _, states: states[0][:, scored]):
            found = model(
                input_ids=torch.cat([input_ids[0, :first], input_ids[1, prompt:second]])[None],
                position_ids=torch.cat([places[:first], places[prompt:second]])[None],
                shift_labels=labels[is_reply][None],
                fork=(prompt, first),
                **options,
            )
        is_scored = is_reply[:, 1:]
        by_token = {name: values for name in _BY_TOKEN if (values := getattr(found, name)) is not None}
        return replace(
            found,
            **{
                name: each.new_zeros(is_scored.shape).masked_scatter(is_scored, each) for name, each in by_token.items()
            },
        )


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    *,
    fork: tuple[int, int],
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """`fork` is where the prompt ends, and where the rejected reply starts."""
    prompt, start = fork
    # Rotation leaves these in float32, and autocast does not reach the kernel that is chosen by the mask.
    query, key = query.to(value.dtype), key.to(value.dtype)
    key, value = (each.repeat_interleave(module.num_key_value_groups, dim=1) for each in (key, value))
    query_before, key_before, value_before = (each[:, :, :start] for each in (query, key, value))
    first = scaled_dot_product_attention(query_before, key_before, value_before, is_causal=True, scale=scaling)
    key, value = (torch.cat([each[:, :, :prompt], each[:, :, start:]], dim=2) for each in (key, value))
    # By this name for the mask, a GPU keeps its flash kernel.
    visible = causal_lower_right(query.shape[2] - start, key.shape[2])
    second = scaled_dot_product_attention(query[:, :, start:], key, value, visible, scale=scaling)
    return torch.cat([first, second], dim=2).transpose(1, 2).contiguous(), None


AttentionInterface.register(_ATTENTION, _attend)
