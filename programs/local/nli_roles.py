"""An NLI model as verifier and matcher (section 3.2). It answers from a request's inputs, in the role's reply form."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from threading import Event
from typing import Any

from decert.calls import ChatRequest, Completion, Reply
from decert.certificate.form import Claim
from decert.config.roles import RoleSettings
from decert.programs.gateway.parameters import NLI_MATCH_FLOOR
from decert.programs.local.nli import Entailment, Question
from decert.programs.local.worker import compute
from decert.signatures.verifier import in_runs

_PLACES = 4


class LocalNli:
    def __init__(self, name: str) -> None:
        self._entailment = Entailment(name)

    async def complete(
        self, settings: RoleSettings, request: ChatRequest, count: int, address: str | None
    ) -> Completion:
        role = self._match if "issues" in request.inputs else self._verify
        answer, read = await compute(partial(role, request.inputs))
        return Completion([Reply(json.dumps(answer), "stop")], read, output_tokens=0, usd=0)

    def _verify(self, inputs: Mapping[str, Any], abandoned: Event) -> tuple[object, int]:
        responses = {"A": inputs["response_a"], "B": inputs["response_b"]}
        questions = [support_question(claim, inputs["claims"], responses) for claim in inputs["claims"]]
        scores, read = self._entailment.scores(questions, abandoned)
        return {"support": in_runs(inputs["claims"], [round(score, _PLACES) for score in scores])}, read

    def _match(self, inputs: Mapping[str, Any], abandoned: Event) -> tuple[object, int]:
        pairs = list(product(enumerate(inputs["issues"], start=1), enumerate(inputs["claims"], start=1)))
        questions = [match_question(issue.issue, claim.text) for (_, issue), (_, claim) in pairs]
        scores, read = self._entailment.scores(questions, abandoned)
        matches = [
            {"issue": issue, "claim": claim, "match": round(score, _PLACES)}
            for ((issue, _), (claim, _)), score in zip(pairs, scores, strict=True)
            if score >= NLI_MATCH_FLOOR
        ]
        return {"matches": matches}, read


def support_question(claim: Claim, claims: Sequence[Claim], responses: Mapping[str, str]) -> Question:
    """A result is held against its parents, and an observation against the response that it speaks of."""
    if claim.parents:
        return Question([("", " ".join(claims[parent - 1].text for parent in claim.parents))], claim.text)
    sides = [claim.side] if claim.side else list(responses)
    return Question([(f"Response {side}: ", responses[side]) for side in sides], claim.text)


def match_question(issue: str, claim: str) -> Question:
    return Question([("", issue)], claim)
