"""The form of an auditor's reply: one JSON object under a strict schema."""

from collections.abc import Callable
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from decert.calls import CUT_OFF, Reply, ReplyForm
from decert.errors import BadReply
from decert.records import FieldError

Schema = dict[str, Any]


def object_of(properties: dict[str, Schema]) -> Schema:
    """OpenAI's strict mode wants every property required, and no others allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def one_of(*words: str) -> Schema:
    return {"type": "string", "enum": list(words)}


def number_up_to(last: int) -> Schema:
    return {"type": "integer", "minimum": 1, "maximum": last}


def list_of(item: Schema, most: int, least: int = 0) -> Schema:
    return {"type": "array", "items": item, **({"minItems": least} if least else {}), "maxItems": most}


def reference(definition: str) -> Schema:
    return {"$ref": f"#/$defs/{definition}"}


def json_form(field: str, schema: Schema, check: Callable[[Any], Any], **definitions: Schema) -> ReplyForm:
    """`check` gives the typed value of the reply's one `field`, or raises `ValueError`. Nothing is repaired."""

    def read(reply: Reply) -> Any:
        if reply.finish_reason in CUT_OFF:
            raise BadReply(f"the reply was cut off ({reply.finish_reason})")
        try:
            content = from_json(reply.text.strip().removeprefix("```json").strip("`"))
        except ValueError:
            raise BadReply(f"the reply is not JSON: {reply.text[:80]!r}") from None
        if not isinstance(content, dict) or field not in content:
            raise BadReply(f"the reply has no {field}: {reply.text[:80]!r}")
        try:
            return check(content[field])
        except ValueError as error:
            problem = FieldError.first_of(error) if isinstance(error, ValidationError) else error
            raise BadReply(f"the reply does not fit the question: {problem}") from None

    return ReplyForm(read, schema=object_of({field: schema}) | ({"$defs": definitions} if definitions else {}))
