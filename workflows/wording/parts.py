"""The lists and tables that summaries are made of."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from decert.terminal import dollars

if TYPE_CHECKING:
    from decert.folders.summary import Failure, Usage

_FAILURES_SHOWN = 3


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in Counter(counts).most_common()) or "none"


def table(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"{name:<12} {value}" for name, value in rows)


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def some_of(failures: Sequence["Failure"]) -> list[str]:
    return [f"  {failure.id}: {failure.reason}" for failure in failures[:_FAILURES_SHOWN]]


def by_role(usage: Mapping[str, "Usage"]) -> list[tuple[str, str]]:
    return [(role.replace("_", " ").capitalize(), _spent(used)) for role, used in usage.items()] or [("Calls", "none")]


def _spent(usage: "Usage") -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    tokens = f"{usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out"
    return f"{counted(usage.calls, 'call')}, {tokens}, {dollars(usage.usd)}"
