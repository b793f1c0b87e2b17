"""Turns a run's rows into the very tokens that the judge will meet when it is served."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from decert.data.files import json_lines
from decert.folders.rows import DpoRow, SftRow
from decert.programs.local.models import end_of_turn, prompt_tokens
from decert.records import located

Tokens = NDArray[np.int32]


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
