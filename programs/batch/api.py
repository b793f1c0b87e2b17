"""The requests that make, watch and read a batch."""

import json
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from typing import IO, Any, Final, TypeVar

import openai
from openai.types import Batch

from decert.config.roles import RoleSettings
from decert.errors import DecertError
from decert.folders.batches import SentBatch
from decert.programs.gateway.call import Call
from decert.programs.gateway.endpoint import Endpoint
from decert.programs.gateway.litellm_setup import litellm
from decert.programs.gateway.parameters import chat_arguments
from decert.programs.gateway.remote import key_to_send
from decert.programs.gateway.server_errors import explained

Result = TypeVar("Result")

_CHAT: Final = "/v1/chat/completions"
_CLOCK_SLACK_SECONDS = 3600
# A wait of hours must outlast a lost connection. With the back-off, these take about an hour.
_PATIENT_RETRIES = 120


class Missing(DecertError):
    """OpenAI has no such batch or file for this key."""


def request_line(call: Call, custom_id: str) -> bytes:
    """With the body that litellm would have sent."""
    settings = call.settings
    arguments = chat_arguments(settings, call.request, len(call.samples))
    try:
        body = litellm.get_optional_params(settings.name, custom_llm_provider="openai", **arguments)
    except litellm.exceptions.UnsupportedParamsError as error:
        raise explained(error, settings) from None
    body.pop("stream", None)
    body |= {**(body.pop("extra_body", None) or {}), "model": settings.name, "messages": call.request.messages}
    line = {"custom_id": custom_id, "method": "POST", "url": _CHAT, "body": body}
    return json.dumps(line, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


class BatchApi:
    def __init__(self, settings: RoleSettings) -> None:
        self._settings = settings
        self._client = openai.AsyncOpenAI(
            api_key=key_to_send(settings), base_url=settings.address, timeout=settings.timeout, max_retries=0
        )
        self._endpoint = Endpoint([settings])
        self._retries = settings.retries

    async def upload(self, lines: IO[bytes]) -> openai.types.FileObject:
        async def upload() -> openai.types.FileObject:
            lines.seek(0)
            return await self._client.files.create(file=("decert.jsonl", lines), purpose="batch")

        return await self._persist(upload)

    async def create(self, sent: SentBatch) -> Batch:
        is_repeat = False

        async def create() -> Batch:
            nonlocal is_repeat
            # A request whose answer was lost may still have made the batch, and a second would be paid for too.
            made, is_repeat = await self._made_from(sent) if is_repeat else None, True
            return made or await self._client.batches.create(
                input_file_id=sent.file_id, endpoint=_CHAT, completion_window="24h"
            )

        return await self._persist(create)

    async def find(self, sent: SentBatch) -> Batch | None:
        return await self._persist(lambda: self._made_from(sent))

    async def status(self, batch_id: str) -> Batch:
        return await self._persist(lambda: self._client.batches.retrieve(batch_id), batch_id)

    async def download(self, file_id: str, into: IO[bytes]) -> None:
        async def download() -> None:
            into.truncate(into.seek(0))
            async with self._client.files.with_streaming_response.content(file_id) as response:
                async for chunk in response.iter_bytes():
                    into.write(chunk)

        await self._persist(download, file_id)

    async def delete(self, *file_ids: str | None) -> None:
        """They hold the user's text. Any that stays expires in 30 days."""
        for file_id in filter(None, file_ids):
            with suppress(openai.OpenAIError):
                await self._client.files.delete(file_id)

    async def close(self) -> None:
        await self._client.close()

    async def _made_from(self, sent: SentBatch) -> Batch | None:
        async for batch in self._client.batches.list(limit=100):  # the newest first
            if batch.input_file_id == sent.file_id:
                return batch
            if batch.created_at < sent.uploaded_at - _CLOCK_SLACK_SECONDS:
                break
        return None

    async def _persist(self, request: Callable[[], Awaitable[Result]], wanted: str | None = None) -> Result:
        async def attempt(_: object) -> Result:
            try:
                return await request()
            except OSError:
                raise
            except Exception as error:  # a download that breaks off raises the HTTP library's own errors
                is_missing = wanted and isinstance(error, openai.NotFoundError)
                raise Missing(wanted) if is_missing else explained(error, self._settings) from None

        result = await self._endpoint.persist(self._retries, attempt)
        self._retries = _PATIENT_RETRIES
        return result


def result_lines(file: IO[bytes]) -> Iterator[dict[str, Any]]:
    """A line that cannot be read is passed over, so its request is sent again."""
    file.seek(0)
    for line in file:
        with suppress(ValueError):
            yield json.loads(line)
