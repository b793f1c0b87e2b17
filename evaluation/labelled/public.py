"""The rows of public labelled sets."""

import ast
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import Field, TypeAdapter

from decert.certificate.form import Claim, other_side
from decert.certificate.labels import ReferenceIssue
from decert.certificate.policy import OVERALL
from decert.data.helpsteer3 import NUMBERED_RESPONSE, SIDES, helpsteer3_reasons, without_verdict
from decert.data.pool import Pool
from decert.data.shapes import to_pool
from decert.evaluation.labelled.item import Item, Review
from decert.evaluation.labelled.own import PolicyOf
from decert.records import FieldError, Foreign

_FLAWS = {
    "factuality": ("correctness", "has a factual error"),
    "irrelevance": ("clarity", "has an irrelevant part"),
    "incomplete_ans": ("completeness", "is incomplete"),
}
_TEXTS = TypeAdapter(list[str])


class _HaluRow(Foreign):
    question_text: str
    ans1_text: str
    ans2_text: str
    ans_preference: Literal["Answer 1", "Answer 2"]


class _Points(Foreign):
    aius: list[str] = Field(min_length=1)


class _Critique(_Points):
    precision_labels: list[bool]
    recall_labels: list[bool]


class _MetaCritiqueRow(Foreign):
    question: str
    response: str
    gpt4_critique: _Points
    human_critique: _Critique
    llm1_critique: _Critique
    llm2_critique: _Critique


def public_item(row: Mapping[str, Any], policy_of: PolicyOf) -> Item | None:
    """None if the row is of no public set."""
    readers = {"overall_preference": _helpsteer3, "question_text": _haluquestqa, "gpt4_critique": _metacritique}
    return next((read(row, policy_of) for mark, read in readers.items() if mark in row), None)


def _helpsteer3(row: Mapping[str, Any], policy_of: PolicyOf) -> Item:
    pool, (issues, labelled_by) = to_pool(row), helpsteer3_reasons(row)
    # Only HelpSteer3-Atomic's test rows carry models' checklists too.
    is_benchmark = any(key.startswith("model-") and key.endswith("-checklist") for key in row)
    return Item(pool, policy_of(pool.domain), labelled_by, 2, issues, True, is_benchmark=is_benchmark)


def _haluquestqa(row: Mapping[str, Any], policy_of: PolicyOf) -> Item:
    read = _HaluRow.model_validate(row)
    pair = {"prompt": read.question_text, "response_a": read.ans1_text, "response_b": read.ans2_text}
    pool = Pool.model_validate({**pair, "winner": SIDES[read.ans_preference[-1]]})
    return Item(pool, policy_of("general"), "HaluQuestQA's human experts", 2, list(_flaws(row)), True)


def _flaws(row: Mapping[str, Any]) -> Iterator[ReferenceIssue]:
    for kind, (criterion, flaw) in _FLAWS.items():
        answers, spans, reasons = (_listed(row, f"{kind}_{column}") for column in ("label", "span", "reason"))
        if not len(answers) == len(spans) == len(reasons):
            raise FieldError([f"{kind}_label"], f"should have as many items as {kind}_span and {kind}_reason")
        for answer, span, reason in zip(answers, spans, reasons, strict=True):
            if answer in ("answer1", "answer2"):  # and not the question
                side = SIDES[answer[-1]]
                place = "" if NUMBERED_RESPONSE.fullmatch(span.strip(": ")) else f' at "{span}"'
                text = f"Response {side} {flaw}{place}: {without_verdict(reason)}"
                yield ReferenceIssue(issue=text, criterion=criterion, favors=other_side(side))


def _listed(row: Mapping[str, Any], column: str) -> list[str]:
    try:
        return _TEXTS.validate_python(ast.literal_eval(row.get(column) or "[]"))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        raise FieldError([column], "should be a list of texts, as Python writes one") from None


def _metacritique(row: Mapping[str, Any], policy_of: PolicyOf) -> Item:
    read = _MetaCritiqueRow.model_validate(row)
    issues, reviews = [ReferenceIssue(issue=point) for point in read.gpt4_critique.aius], []
    for name in ("human_critique", "llm1_critique", "llm2_critique"):
        critique: _Critique = getattr(read, name)
        if (len(critique.precision_labels), len(critique.recall_labels)) != (len(critique.aius), len(issues)):
            raise FieldError([name], "should have a label for each of its aius, and for each of gpt4_critique's")
        claims = tuple(Claim(criterion=OVERALL, text=text, side="A") for text in critique.aius)
        reviews.append(Review(claims, list(map(float, critique.precision_labels)), covered=critique.recall_labels))
    pool = Pool.model_validate({"prompt": read.question, "response_a": read.response, "response_b": ""})
    labelled_by = "MetaCritique's human annotators, on claims split by GPT-4"
    return Item(pool, policy_of("general"), labelled_by, 1, issues, reviews=reviews)
