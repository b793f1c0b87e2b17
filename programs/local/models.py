"""Loading transformers models, for in-process roles and for training."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers import AutoTokenizer

from decert.errors import ConfigError


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def has_fast_bf16() -> bool:
    """Emulated bf16 is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device().type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def load_model(auto_class: Any, name: str) -> Any:
    with _loading(name):
        return auto_class.from_pretrained(name, dtype=torch.bfloat16 if has_fast_bf16() else torch.float32)


def load_tokenizer(name: str) -> Any:
    with _loading(name):
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_chat_tokenizer(name: str) -> Any:
    tokenizer = load_tokenizer(name)
    if not tokenizer.chat_template:
        raise ConfigError(f"{name} has no chat template. Choose an instruction-tuned model.")
    return tokenizer


def load_model_config(name: str) -> Any:
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).get_text_config()


def context_length(model_config: Any) -> int:
    return int(getattr(model_config, "max_position_embeddings", 2**31))


def prompt_tokens(tokenizer: Any, messages: list[dict[str, str]]) -> list[int]:
    """As vLLM makes them for our requests."""
    encoded = tokenizer.apply_chat_template(messages, add_generation_prompt=True, enable_thinking=False)
    return list(encoded["input_ids"])


@contextmanager
def _loading(name: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise ConfigError(f"{name} could not be loaded: {str(error).splitlines()[0]}") from None
