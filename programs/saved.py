"""Between a program file and the predictor whose prompt it holds."""

from typing import Any

import dspy
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from decert.config.program import Program
from decert.errors import ConfigError
from decert.records import FieldError


def load_into(predict: dspy.Predict, program: Program) -> None:
    """DSPy's own `load` pairs fields by position, so it would put a program onto another signature unnoticed."""
    signature = predict.signature
    if program.signature != signature.signature:
        raise ConfigError(f"{program.path}: was made for `{program.signature}`, and not for `{signature.signature}`")
    kinds: dict[str, TypeAdapter[Any]] = {name: TypeAdapter(each.annotation) for name, each in signature.fields.items()}
    try:
        predict.demos = [
            dspy.Example({name: kind.validate_python(demo.get(name)) for name, kind in kinds.items()})
            for demo in program.demos
        ]
    except ValidationError as error:
        raise ConfigError(f"{program.path}: demos: {FieldError.first_of(error)}") from None
    predict.signature = signature.with_instructions(program.instructions)


def program_of(predict: dspy.Predict, role: str) -> Program:
    signature = predict.signature
    demos = [to_jsonable_python({name: demo.get(name) for name in signature.fields}) for demo in predict.demos]
    return Program(role=role, signature=signature.signature, instructions=signature.instructions, demos=demos)
