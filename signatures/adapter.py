"""The adapter that turns a signature into one chat request, and its replies into typed values."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import dspy
from pydantic_core import to_json

from decert.calls import ChatMessages, ChatRequest, Reply
from decert.signatures.quoting import defused, quoted_field

Fields = Mapping[str, Any]


class Model(Protocol):
    def ask(self, request: ChatRequest) -> list[Reply]: ...

    async def ask_async(self, request: ChatRequest) -> list[Reply]: ...


class RoleAdapter(dspy.Adapter):  # type: ignore[misc]
    """Sends one request for all samples, and never a second prompt. `lm_kwargs` holds `form` and `samples`."""

    def __call__(
        self, lm: Model, lm_kwargs: Fields, signature: type[dspy.Signature], demos: Sequence[Fields], inputs: Fields
    ) -> list[Fields]:
        request = _request(lm_kwargs, signature, demos, inputs)
        return _outputs(signature, request, lm.ask(request))

    async def acall(
        self, lm: Model, lm_kwargs: Fields, signature: type[dspy.Signature], demos: Sequence[Fields], inputs: Fields
    ) -> list[Fields]:
        request = _request(lm_kwargs, signature, demos, inputs)
        return _outputs(signature, request, await lm.ask_async(request))


def chat_messages(signature: type[dspy.Signature], demos: Sequence[Fields], inputs: Fields) -> ChatMessages:
    """The reply's form is the output field's description, which an optimiser leaves alone."""
    system = system_message(signature.instructions, reply_description(signature))
    return [system, *demo_messages(signature, demos), user_message(signature, inputs)]


def system_message(instructions: str, reply_form: str) -> dict[str, str]:
    return {"role": "system", "content": f"{defused(instructions)}\n\n{reply_form}"}


def demo_messages(signature: type[dspy.Signature], demos: Sequence[Fields]) -> ChatMessages:
    [output] = signature.output_fields
    messages = []
    for demo in demos:
        answer = demo[output] if isinstance(demo[output], str) else to_json({output: demo[output]}).decode()
        messages += [user_message(signature, demo), {"role": "assistant", "content": defused(answer)}]
    return messages


def reply_description(signature: type[dspy.Signature]) -> str:
    [output] = signature.output_fields.values()
    return str(output.json_schema_extra["desc"])


def user_message(signature: type[dspy.Signature], inputs: Fields) -> dict[str, str]:
    fields = (quoted_field(name, inputs[name]) for name in signature.input_fields if inputs.get(name) is not None)
    return {"role": "user", "content": "\n".join(fields)}


def _request(options: Fields, signature: type[dspy.Signature], demos: Sequence[Fields], inputs: Fields) -> ChatRequest:
    messages = chat_messages(signature, demos, inputs)
    return ChatRequest(messages, options["form"], options["samples"], inputs)


def _outputs(signature: type[dspy.Signature], request: ChatRequest, replies: list[Reply]) -> list[Fields]:
    [output] = signature.output_fields
    return [{output: request.form.read(reply), "finish_reason": reply.finish_reason} for reply in replies]
