"""One optimisation: the search on train and validation, and then the test."""

from random import Random

import dspy

from decert.config.program import Program
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.evaluation.intervals import figure_of, gain_of
from decert.evaluation.labelled.item import Item
from decert.evaluation.labelled.reader import Part
from decert.folders.call_store import CallStore
from decert.optimize.marks import marks_of
from decert.optimize.methods import METHODS, Lesson
from decert.optimize.reflection import ReflectionEngine
from decert.optimize.report import Outcome
from decert.optimize.rules import Rules
from decert.optimize.student import Course, Student
from decert.optimize.tasks import TASKS, Case
from decert.programs.auditors import Auditors
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.gateway import Gateway
from decert.programs.roles import MODULES, Role
from decert.programs.saved import program_of
from decert.terminal import Terminal

_VALIDATIONS = 5  # that a budget must be able to pay for


class Tuning:
    def __init__(
        self, role: RoleName, config: Config, parts: dict[Part, list[Item]], gateway: Gateway, terminal: Terminal
    ) -> None:
        self._role, self._config, self._parts, self._gateway, self._terminal = role, config, parts, gateway, terminal
        self._settings = config.settings_of(role)[0]
        if role == "judge" and self._settings.temperature:  # as it is evaluated, and so that a score is the prompt's
            self._settings = self._settings.model_copy(update={"temperature": 0})
        if role == "verifier":  # a demonstration must hold the words that the schema allows
            self._settings = self._settings.model_copy(update={"logprobs": False})
        self._task = TASKS[role](config, Auditors(config, gateway), parts)
        self.faults: dict[str, str] = {}

    def search(self, method: str, budget: int) -> Program:
        role, config, gateway = self._module(self._settings.program), self._config, self._gateway
        rules = Rules(self._parts["train"], role.predict.signature.instructions)
        with self._terminal.progress("Answers scored", budget, note=gateway.ledger) as advance, self._terminal.alone():
            course = Course(self._task, rules, gateway, advance)
            engine = ReflectionEngine(BoundModel(gateway, "reflection", config.reflection), course.guard)
            lesson = Lesson(
                course,
                train=course.examples(self._shuffled("train")),
                validation=course.examples(self._shuffled("validation")[: max(1, budget // _VALIDATIONS)]),
                reflection=dspy.BaseLM(config.reflection.model, engine=engine, cache=False, num_retries=0),
                budget=budget,
                threads=self._settings.concurrency,
                seed=config.seed,
            )

            def optimise() -> Student:
                with dspy.context(adapter=dspy.JSONAdapter(), disable_history=True, trace=None):
                    return METHODS[method](Student(role, course), lesson)

            best = course.guard.run(optimise)
        self.faults = course.faults
        return program_of(best.role.predict, self._role)

    def test(self, program: Program, store: CallStore) -> Outcome:
        """The new prompt is taken from its saved form, as a build will take it."""
        keyed = [(item.key, case) for item in self._parts["test"] for case in self._task.cases(item)]
        prompts, cases, statistic = [key for key, _ in keyed], [case for _, case in keyed], self._task.statistic
        roles = self._module(self._settings.program), self._module(program)
        with self._terminal.progress("Test answers", 2 * len(cases), note=self._gateway.ledger) as advance:
            old, new = (marks_of(role, self._task, cases, self._gateway, advance) for role in roles)
        before, after = (figure_of(statistic, zip(prompts, marks.counts, strict=True)) for marks in (old, new))
        gain = gain_of(statistic, zip(prompts, old.counts, new.counts, strict=True))
        assert before and after and gain
        used = [store.usage_of(marks.keys) for marks in (old, new)]
        tokens = [round((each.input_tokens + each.output_tokens) / each.calls) for each in used]
        changed = program.identity != program_of(roles[0].predict, self._role).identity
        return Outcome(
            measure=self._task.measure,
            before=before,
            after=after,
            gain=gain,
            tokens_before=tokens[0],
            added_tokens=tokens[1] - tokens[0],
            changed=changed,
        )

    def _module(self, program: Program | None) -> Role:
        settings = self._settings.model_copy(update={"program": program})
        return MODULES[self._role](BoundModel(self._gateway, self._role, settings))

    def _shuffled(self, part: Part) -> list[Case]:
        cases = [case for item in self._parts[part] for case in self._task.cases(item)]
        return Random(self._config.seed).sample(cases, len(cases))
