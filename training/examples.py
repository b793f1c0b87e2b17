"""Turns a run's rows into the very tokens that the judge will meet when it is served."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from decert.data.files import json_lines
from decert.errors import ConfigError
from decert.folders.rows import DpoRow, SftRow
from decert.programs.local.models import prompt_tokens
from decert.records import located

Tokens = NDArray[np.int32]

_MARK = "DeCert's reply"


@dataclass(frozen=True)
class Examples:
    """Each row is a prompt, then its one or two completions. `too_long` names the rows that were left out."""

    rows: list[list[Tokens]]
    too_long: list[str]
    ids: list[str | None] = field(default_factory=list)


def read_examples(path: Path, kind: type[SftRow | DpoRow], tokenizer: Any, max_length: int) -> Examples:
    """No row is ever cut, since the verdict comes last."""
    examples, ending = Examples([], []), end_of_turn(tokenizer)
    for place, content in json_lines(path):
        with located(place):
            row = kind.model_validate(content)
        prompt = prompt_tokens(tokenizer, row.prompt)
        # Rendering prompt and reply together would differ from serving wherever the template rewrites past turns.
        completions = [tokenizer.encode(text, add_special_tokens=False, verbose=False) + ending for text in row.texts]
        if len(prompt) + max(map(len, completions)) > max_length:
            examples.too_long.append(row.id or place)
        else:
            examples.rows.append([np.array(tokens, np.int32) for tokens in (prompt, *completions)])
            examples.ids.append(row.id)
    return examples


def end_of_turn(tokenizer: Any) -> list[int]:
    """The tokens with which the chat template closes a reply. A judge that does not learn them never stops."""
    turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": _MARK}]
    ending = tokenizer.apply_chat_template(turns, tokenize=False, enable_thinking=False).partition(_MARK)[2]
    tokens = tokenizer.encode(ending, add_special_tokens=False)
    for length, token in enumerate(tokens, start=1):
        if token in tokenizer.added_tokens_decoder and tokenizer.added_tokens_decoder[token].special:
            return list(tokens[:length])
    raise ConfigError(f"The chat template of {tokenizer.name_or_path} ends a reply with no special token")
