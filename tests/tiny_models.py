"""Real architectures, tokenizers and chat templates, with few and random weights."""

from importlib.resources import files

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

from decert.data.source import SAMPLE

# The template's name among TRL's, and the token with which it ends a turn.
FAMILIES = {
    "llama": ("llama3_1", "<|eot_id|>"),
    "qwen3": ("qwen3", "<|im_end|>"),
    "smollm2": ("smollm2", "<|im_end|>"),
    "smollm3": ("smollm3", "<|im_end|>"),
}
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}


def tokenizer_of(family):
    template, end = FAMILIES[family]
    learner = ByteLevelBPETokenizer()
    special = ["<pad>", "<|begin_of_text|>", "<|im_start|>", "<|start_header_id|>", "<|end_header_id|>", end]
    text = SAMPLE.read_text(encoding="utf-8")[:60_000]
    learner.train_from_iterator([text], vocab_size=1500, special_tokens=special, show_progress=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=learner._tokenizer,
        pad_token="<pad>",
        bos_token="<|begin_of_text|>",
        eos_token=end,
        chat_template=(files("trl") / f"chat_templates/{template}.jinja").read_text(encoding="utf-8"),
    )


def save_chat_model(folder, family="qwen3", context=8192):
    tokenizer = tokenizer_of(family)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer) + 12,  # real models pad their vocabulary
        num_key_value_heads=1,
        head_dim=16,
        max_position_embeddings=context,
        eos_token_id=tokenizer.eos_token_id,
        initializer_range=0.1,
        **SIZES,
    )
    return _save(folder, transformers.AutoModelForCausalLM, config, tokenizer)


def save_classifier(folder, labels=("entailment", "neutral", "contradiction")):
    tokenizer = tokenizer_of("qwen3")
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), initializer_range=0.3, **SIZES
    )
    return _save(folder, transformers.AutoModelForSequenceClassification, config, tokenizer)


def _save(folder, auto_class, config, tokenizer):
    torch.manual_seed(0)
    auto_class.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
