"""Turns a run's rows into the very tokens that the judge will meet when it is served."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from decert.data.files import json_lines
from decert.folders.rows import DpoRow, SftRow
from decert.programs.local.models import end_of_turn, prompt_tokens
from decert.records import digest, located

Tokens = NDArray[np.int32]
Part = TypeVar("Part")

_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class Examples:
    """Each row is a prompt, then its one or two completions. `too_long` names the rows that were left out."""

    rows: list[list[Tokens]]
    too_long: list[str]
    ids: list[str | None] = field(default_factory=list)


class Encoder:
    """Encodes many texts at once, on every core. DPO's prompts and chosen replies are SFT's, and are encoded once."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer, self._ending = tokenizer, end_of_turn(tokenizer)
        self._known: dict[str, Tokens] = {}

    def examples(self, path: Path, kind: type[SftRow | DpoRow], max_length: int) -> Examples:
        """No row is ever cut, since the verdict comes last."""
        examples, unread = Examples([], []), _rows(path, kind)
        while rows := dict(islice(unread, _ROWS_AT_ONCE)):
            self._learn((row.prompt for row in rows.values()), partial(prompt_tokens, self._tokenizer))
            self._learn((text for row in rows.values() for text in row.texts), self._replies)
            for place, row in rows.items():
                prompt, *replies = (self._known[digest(part)] for part in (row.prompt, *row.texts))
                if len(prompt) + max(map(len, replies)) > max_length:
                    examples.too_long.append(row.id or place)
                else:
                    examples.rows.append([prompt, *replies])
                    examples.ids.append(row.id)
        return examples

    def _learn(self, parts: Iterable[Part], encode: Callable[[list[Part]], list[list[int]]]) -> None:
        if new := {key: part for part in parts if (key := digest(part)) not in self._known}:
            self._known |= zip(new, (np.array(each, np.int32) for each in encode(list(new.values()))), strict=True)

    def _replies(self, texts: list[str]) -> list[list[int]]:
        # Rendering prompt and reply together would differ from serving wherever the template rewrites past turns.
        encoded = self._tokenizer(texts, add_special_tokens=False, verbose=False)
        return [tokens + self._ending for tokens in encoded["input_ids"]]


def _rows(path: Path, kind: type[SftRow | DpoRow]) -> Iterator[tuple[str, SftRow | DpoRow]]:
    for place, content in json_lines(path):
        with located(place):
            yield place, kind.model_validate(content)
