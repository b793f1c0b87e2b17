"""One DSPy module for each role, each bound to its own model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import dspy

from decert.calls import ChatMessages, ReplyForm
from decert.certificate.form import Claim
from decert.certificate.labels import ReferenceIssue
from decert.certificate.policy import Policy
from decert.config.program import Program
from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.folders.summary import JudgePrompt
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.saved import load_into
from decert.signatures import analyzer, editor, extractor, flaws, judge, matcher, second_look, verifier
from decert.signatures.adapter import (
    Fields,
    RoleAdapter,
    demo_messages,
    reply_description,
    system_message,
    user_message,
)

_ADAPTER = RoleAdapter()


class Role(dspy.Module):  # type: ignore[misc]
    """The model stays on the module, since DSPy clears a predictor's own when it loads or copies a program."""

    signature: ClassVar[type[dspy.Signature]]

    def __init__(self, model: BoundModel) -> None:
        super().__init__()
        self.model = model
        self.predict = _predictor(self.signature, model.program)

    @abstractmethod
    def reply_form(self, inputs: Fields) -> ReplyForm: ...

    def forward(self, samples: range = range(1), **inputs: Any) -> dspy.Prediction:
        with dspy.context(adapter=_ADAPTER):
            return self.predict(**self._arguments(samples, inputs))

    async def aforward(self, samples: range = range(1), **inputs: Any) -> dspy.Prediction:
        # Only optimisers read traces, and they call `forward`. A build would keep 10,000 prompts in memory.
        with dspy.context(adapter=_ADAPTER, trace=None):
            return await self.predict.acall(**self._arguments(samples, inputs))

    def _arguments(self, samples: range, inputs: Fields) -> Fields:
        return {**inputs, "lm": self.model, "config": {"form": self.reply_form(inputs), "samples": samples}}


class JudgeRole(Role):
    signature = judge.Judge

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return judge.certificate_form(inputs["policy"])


class AnalyzerRole(Role):
    signature = analyzer.Analyzer

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return analyzer.issues_form(inputs["policy"])


class VerifierRole(Role):
    signature = verifier.Verifier

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return verifier.support_form(inputs["claims"])


class SecondLookRole(Role):
    signature = second_look.SecondLook

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return second_look.finding_form()


class MatcherRole(Role):
    signature = matcher.Matcher

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return matcher.matches_form(len(inputs["issues"]), len(inputs["claims"]))


class ExtractorRole(Role):
    signature = extractor.Extractor

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return extractor.extraction_form(inputs["criteria"], inputs["rationale"])


class FlawFinderRole(Role):
    signature = flaws.FlawFinder

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return flaws.flaws_form(len(inputs["claims"]))


class EditorRole(Role):
    signature = editor.Editor

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return editor.edit_form()


MODULES: dict[RoleName, type[Role]] = {
    "judge": JudgeRole,
    "analyzer": AnalyzerRole,
    "verifier": VerifierRole,
    "second_look": SecondLookRole,
    "matcher": MatcherRole,
}


def judge_prompt(config: Config) -> JudgePrompt:
    """What a judge needs, to be asked later as it was in sampling."""
    program = config.judges[0].program
    predict = _predictor(judge.Judge, program)
    return JudgePrompt(
        instructions=predict.signature.instructions,
        reply_form=reply_description(judge.Judge),
        demos=demo_messages(judge.Judge, predict.demos),
        policies=config.known_policies,
        default_domain=config.domain_named(None),
        tuned_on=program.seen if program else [],
    )


def judge_messages(prompt: JudgePrompt, pool: Pool, policy: Policy) -> ChatMessages:
    """The same bytes that sampling sends."""
    system = system_message(prompt.instructions, prompt.reply_form)
    return [system, *prompt.demos, user_message(judge.Judge, pair_inputs(pool, policy))]


def pair_inputs(pool: Pool, policy: Policy) -> Fields:
    """What the judge and the analyzer see of a row. The winner is not among it."""
    return {"policy": policy, **_material(pool, policy)}


def evidence(pool: Pool, policy: Policy) -> Fields:
    """What the verifier holds claims against."""
    return {"criteria": policy.descriptions, **_material(pool, policy)}


def bare_pair(pool: Pool) -> Fields:
    return {"conversation": pool.prompt, "response_a": pool.response_a, "response_b": pool.response_b}


def matcher_inputs(issues: Sequence[ReferenceIssue], claims: Sequence[Claim]) -> Fields:
    """What a claim rests on has no bearing on its matches."""
    return {"issues": list(issues), "claims": [_without_parents(claim) for claim in claims]}


def _predictor(signature: type[dspy.Signature], program: Program | None) -> dspy.Predict:
    predict = dspy.Predict(signature)
    if program:
        load_into(predict, program)
    return predict


def _without_parents(claim: Claim) -> Claim:
    return claim.model_copy(update={"parents": ()}) if claim.parents else claim


def _material(pool: Pool, policy: Policy) -> Fields:
    return {"reference": "\n\n".join(filter(None, (policy.reference, pool.reference))) or None, **bare_pair(pool)}
