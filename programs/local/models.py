"""Loading transformers models, for in-process roles and for training."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer

from decert.calls import ChatMessages
from decert.errors import ConfigError
from decert.folders.judge import JudgeFolder

_MARK = "DeCert's reply"


def device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def require_devices(count: int) -> None:
    if device().type != "cpu" and count > (visible := torch.accelerator.device_count()):
        raise ConfigError(f"gpus: is {count}, and {visible} are visible")


def has_fast_bf16() -> bool:
    """Emulated bf16 is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device().type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def precision() -> torch.dtype:
    """A GPU from before bf16 has fast float16."""
    return torch.bfloat16 if has_fast_bf16() else torch.float16 if device().type == "cuda" else torch.float32


def load_model(auto_class: Any, name: str, **options: Any) -> Any:
    with _loading(name):
        return auto_class.from_pretrained(name, **{"dtype": precision(), **options})


def load_chat_model(name: str) -> Any:
    """`name` may be an adapter's folder. The adapter stays apart, since merging it in bf16 rounds much of it away."""
    has_adapter = JudgeFolder(name).has_adapter
    return _with_adapter(name).get_base_model() if has_adapter else load_model(AutoModelForCausalLM, name)


def merged(folder: str) -> Any:
    """In the base's own precision."""
    return _with_adapter(folder, dtype="auto").merge_and_unload(safe_merge=True)


def _with_adapter(folder: str, **options: Any) -> Any:
    from peft import PeftConfig, PeftModel

    with _loading(folder):
        base = load_model(
            AutoModelForCausalLM, str(PeftConfig.from_pretrained(folder).base_model_name_or_path), **options
        )
        return PeftModel.from_pretrained(base, folder)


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


def prompt_tokens(tokenizer: Any, conversations: list[ChatMessages]) -> list[list[int]]:
    """As vLLM makes them for our requests."""
    options = {"add_generation_prompt": True, "enable_thinking": False, "tokenizer_kwargs": {"verbose": False}}
    return list(tokenizer.apply_chat_template(conversations, **options)["input_ids"])


def end_of_turn(tokenizer: Any) -> list[int]:
    """The tokens with which the chat template closes a reply. A judge that does not learn them never stops."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _MARK}]
    ending = tokenizer.apply_chat_template(turns, tokenize=False, enable_thinking=False).partition(_MARK)[2]
    tokens = tokenizer.encode(ending, add_special_tokens=False)
    for length, token in enumerate(tokens, start=1):
        if token in tokenizer.added_tokens_decoder and tokenizer.added_tokens_decoder[token].special:
            return list(tokens[:length])
    raise ConfigError(f"The chat template of {tokenizer.name_or_path} ends a reply with no special token")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise ConfigError(f"{name} could not be loaded: {str(error).splitlines()[0]}") from None
