"""The model that writes new instructions, as a DSPy engine over the gateway."""

from collections import Counter
from typing import Any, ClassVar, Self

from dspy import lm15
from pydantic_core import to_json

from decert.calls import ChatRequest, Reply, ReplyForm
from decert.optimize.guard import Guard
from decert.programs.gateway.bound_model import BoundModel
from decert.records import digest
from decert.signatures.json_reply import json_form, object_of
from decert.signatures.quoting import defused


class ReflectionEngine:
    """The role's own settings decide how it decodes, whatever the optimiser asks for."""

    supports_response_schema = True
    supported_params: ClassVar[set[str]] = {"response_format"}

    def __init__(self, model: BoundModel, guard: Guard) -> None:
        self._model, self._guard = model, guard
        self._asked: Counter[str] = Counter()

    def complete(self, request: lm15.Request) -> lm15.Response:
        turns = [("system", request.system), *((message.role, message.text) for message in request.messages)]
        messages = [{"role": role, "content": defused(text)} for role, text in turns if text]
        fields = list(request.config.response_format["schema"]["properties"])  # all of them are text
        # DSPy shows JSON with spaces, which a server's grammar may forbid.
        shape = to_json(dict.fromkeys(fields, "...")).decode()
        messages[-1]["content"] += f"\nReply with JSON on one line: {shape}"
        # The same question gets a new sample each time, and on a rerun the same ones again.
        self._asked[key := digest(messages)] += 1
        samples = range(self._asked[key] - 1, self._asked[key])
        with self._guard.watching():
            [reply] = self._model.ask(ChatRequest(messages, _form(fields), samples))
        return lm15.Response(None, request.model, lm15.Message.assistant(reply.text), "stop", lm15.Usage())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


def _form(fields: list[str]) -> ReplyForm:
    forms = [json_form(field, {}, _require_text) for field in fields]

    def read(reply: Reply) -> list[Any]:
        return [form.read(reply) for form in forms]

    return ReplyForm(read, object_of({field: {"type": "string"} for field in fields}))


def _require_text(content: object) -> object:
    if not isinstance(content, str) or not any(map(str.isalpha, content)):
        raise ValueError("it holds no text")
    return content
