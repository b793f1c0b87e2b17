"""A role and its labelled cases, in the shape that DSPy's optimisers take."""

from collections.abc import Callable, Sequence
from typing import Any

import dspy

from decert.errors import CallFailed
from decert.optimize.guard import Guard
from decert.optimize.rules import Rules
from decert.optimize.tasks import Case, Task
from decert.programs.gateway.gateway import Gateway
from decert.programs.roles import Role
from decert.signatures.adapter import Fields


class Student(dspy.Module):  # type: ignore[misc]
    """A disqualified instruction is sent to no model."""

    def __init__(self, role: Role, course: "Course") -> None:
        super().__init__()
        self.role, self.course = role, course

    def forward(self, **inputs: Any) -> dspy.Prediction:
        with self.course.guard.watching():
            if self.course.disqualifies(self.role.predict.signature.instructions):
                return dspy.Prediction()
            try:
                answer = self.role(**inputs)
            except CallFailed as error:
                raise self.course.case_with(inputs).failure(error) from None
        self.course.advance()
        return answer


class Course:
    """The cases by number, so that an optimiser's examples hold no label, and the metric over them."""

    def __init__(self, task: Task, rules: Rules, gateway: Gateway, advance: Callable[[], None]) -> None:
        self.guard = Guard()
        self.faults: dict[str, str] = {}
        self.task, self._rules, self._gateway = task, rules, gateway
        self._cases: list[Case] = []
        self.advance = advance

    def examples(self, cases: Sequence[Case]) -> list[dspy.Example]:
        first = len(self._cases)
        self._cases += cases
        return [
            dspy.Example(**case.inputs, case=number).with_inputs(*case.inputs)
            for number, case in enumerate(cases, start=first)
        ]

    def case_with(self, inputs: Fields) -> Case:
        return next(case for case in self._cases if case.inputs == inputs)

    def disqualifies(self, instruction: str) -> bool:
        if fault := self._rules.fault_of(instruction):
            self.faults[instruction] = fault
        return fault is not None

    def score(self, example: dspy.Example, answer: dspy.Prediction, trace: object = None) -> float:
        return float(self.score_with_feedback(example, answer).score)

    def score_with_feedback(self, example: dspy.Example, answer: dspy.Prediction, *_: object) -> dspy.Prediction:
        if not answer.keys():
            return dspy.Prediction(score=0.0, feedback="The instruction is too long, or copies from the examples.")
        with self.guard.watching():
            marking = self.task.mark(self._cases[example.case], answer)
            mark = self._gateway.run(marking)
        return dspy.Prediction(score=mark.score, feedback=mark.feedback)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Course":
        return self
