"""What came of a batch that has ended."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from openai.types import Batch

from decert.calls import Completion
from decert.config.roles import RoleSettings
from decert.errors import DecertError, Unavailable
from decert.folders.batches import SentBatch
from decert.folders.call_store import Asked
from decert.programs.gateway.litellm_setup import litellm
from decert.programs.gateway.remote import completion_of
from decert.programs.gateway.server_errors import error_for

ENDED = ("completed", "failed", "expired", "cancelled")

_LIMIT = re.compile(r"Limit: ([\d,]+) enqueued tokens")


def answers(lines: Iterable[Mapping[str, Any]], sent: SentBatch) -> Iterator[tuple[Asked, Completion]]:
    """Lines come in any order, and some may be missing."""
    for line in lines:
        response = line.get("response") or {}
        if (asked := sent.requests.get(line.get("custom_id", ""))) and _status(line) == 200:
            yield asked, completion_of(litellm.ModelResponse(**{"choices": [], **response["body"]}), sent.price)


def errors(lines: Iterable[Mapping[str, Any]], settings: RoleSettings) -> Iterator[tuple[str, DecertError]]:
    """By `custom_id`."""
    for line in lines:
        if (status := _status(line)) != 200:
            error = line.get("error") or ((line.get("response") or {}).get("body") or {}).get("error") or {}
            said = f"{error.get('message')} ({error.get('code')})"
            # A request that expired, or was cancelled, has no status.
            yield line.get("custom_id", ""), error_for(status, said, settings) if status else Unavailable(said)


def why_failed(batch: Batch) -> str:
    found = batch.errors.data if batch.errors and batch.errors.data else []
    return "; ".join(f"{error.message} ({error.code})" for error in found[:2]) or "no reason was given"


def met_token_limit(batch: Batch) -> bool:
    return batch.status == "failed" and "token_limit_exceeded" in why_failed(batch)


def token_limit(batch: Batch) -> int | None:
    stated = _LIMIT.search(why_failed(batch))
    return int(stated[1].replace(",", "")) if stated else None


def _status(line: Mapping[str, Any]) -> int | None:
    response = line.get("response") or {}
    return response.get("status_code") if response.get("body") else None
