"""Reads a judge's text as a certificate, or says why it is none (A.1)."""

import re
from contextlib import suppress

from decert.calls import CUT_OFF
from decert.certificate.elements import Element, find_elements
from decert.certificate.form import Argument, Certificate, Claim, Side, Winner
from decert.certificate.policy import Policy
from decert.errors import InvalidJudgment
from decert.records import Record

_SIDES: dict[str, Side] = {"a": "A", "b": "B"}
_WINNERS: dict[str, Winner] = {**_SIDES, "tie": "tie"}
# Each result rests on every observation of its block, so without a limit the graph could grow quadratically.
_MOST_RESULTS = 20
_LAST_WORD = re.compile(r"\[\[([AB])\]\][\s*.]*(?:</answer>[\s*.`]*)?$", re.I)


class Invalid(Record):
    reason: str


def parse_certificate(text: str, policy: Policy, finish_reason: str | None = None) -> Certificate | Invalid:
    """Never raises, and takes time linear in the text."""
    try:
        elements, claims, blocks = _parts(text, policy, finish_reason)
        decision = next((element.text for element in elements if element.name == "decision"), "")
        return Certificate(claims=claims, blocks=blocks, decision=decision, verdict=_verdict(elements))
    except InvalidJudgment as problem:
        return Invalid(reason=str(problem))


def parse_argument(text: str, policy: Policy, finish_reason: str | None, verdict: Winner | None) -> Argument | Invalid:
    """For an audit, in which a certificate may end in a tie, or have its `verdict` beside it."""
    try:
        elements, claims, _ = _parts(text, policy, finish_reason)
        return Argument(claims, verdict or ("tie" if _answers(elements) == {"tie"} else _verdict(elements)))
    except InvalidJudgment as problem:
        return Invalid(reason=str(problem))


def _parts(
    text: str, policy: Policy, finish_reason: str | None
) -> tuple[list[Element], tuple[Claim, ...], tuple[int, ...]]:
    if finish_reason in CUT_OFF:
        raise InvalidJudgment(f"it was cut off ({finish_reason})")
    if finish_reason == "stop" and text.rstrip().endswith("]]"):
        text += "</answer>"  # the model ended by itself, and left out only the last tag
    elements = find_elements(text)
    claims: list[Claim] = []
    blocks: list[int] = []
    for number, (name, block) in enumerate(_blocks(elements), start=1):
        claims += _claims(_criterion(name, policy), block, first_number=len(claims) + 1)
        blocks += [number] * len(block)
    return elements, tuple(claims), tuple(blocks)


def read_verdict(text: str, finish_reason: str | None = None) -> Side | None:
    """The answer of a judgment that may be no certificate: its answer tags', or else an [[A]] or [[B]] that ends it."""
    answers: set[str] = set()
    with suppress(InvalidJudgment):
        answers = _answers(find_elements(text))
    if not answers and finish_reason not in CUT_OFF:
        answers = {letter.lower() for letter in _LAST_WORD.findall(text[-80:])}
    return _SIDES.get(answers.pop()) if len(answers) == 1 else None


def _blocks(elements: list[Element]) -> list[tuple[str, list[Element]]]:
    blocks: list[tuple[str, list[Element]]] = []
    is_open = False
    for element in elements:
        if element.name in ("obs", "result"):
            if not is_open:
                raise InvalidJudgment("a claim stands outside any criterion")
            blocks[-1][1].append(element)
        elif is_open := element.name == "criterion":
            blocks.append((element.value, []))
    if not blocks:
        raise InvalidJudgment("it has no criterion")
    return blocks


def _criterion(name: str, policy: Policy) -> str:
    if criterion := policy.criterion_named(name):
        return criterion
    raise InvalidJudgment(f"the criterion {name!r} is not in the policy")


def _claims(criterion: str, block: list[Element], first_number: int) -> list[Claim]:
    if not any(element.name == "obs" and element.text for element in block):
        raise InvalidJudgment(f"{criterion} has no observation")
    winners = [_WINNERS.get(_bare(element.value)) for element in block if element.name == "result"]
    if not winners or None in winners:
        raise InvalidJudgment(f"{criterion} has no valid result")
    if len(winners) > _MOST_RESULTS:
        raise InvalidJudgment(f"{criterion} has more than {_MOST_RESULTS} results")
    parents = tuple(number for number, element in enumerate(block, start=first_number) if element.name == "obs")
    return [
        Claim(criterion=criterion, text=element.text, side=_SIDES.get(_bare(element.value)))
        if element.name == "obs"
        else Claim(criterion=criterion, text=element.text, winner=_WINNERS[_bare(element.value)], parents=parents)
        for element in block
    ]


def _answers(elements: list[Element]) -> set[str]:
    return {_bare(element.text) for element in elements if element.name == "answer"}


def _verdict(elements: list[Element]) -> Side:
    answers = _answers(elements)
    if len(answers) > 1:
        raise InvalidJudgment("it has two different answers")
    if not answers & _SIDES.keys():
        raise InvalidJudgment("it has no answer of A or B")
    return _SIDES[answers.pop()]


def _bare(value: str) -> str:
    return value.strip("[]* \t\r\n").lower().removeprefix("response ")
