"""One DSPy module for each role, each bound to its own model."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import dspy

from decert.calls import ChatMessages, ReplyForm
from decert.certificate.form import Claim
from decert.certificate.labels import Issue
from decert.certificate.policy import Policy
from decert.config.settings import Config
from decert.data.pool import Pool
from decert.folders.summary import JudgePrompt
from decert.signatures import analyzer, judge, matcher, verifier
from decert.signatures.adapter import Fields, Model, RoleAdapter, chat_messages, reply_description

_ADAPTER = RoleAdapter()


class Role(dspy.Module):  # type: ignore[misc]
    """The model stays on the module, since DSPy clears a predictor's own when it loads or copies a program."""

    signature: ClassVar[type[dspy.Signature]]

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        self.predict = dspy.Predict(self.signature)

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


class MatcherRole(Role):
    signature = matcher.Matcher

    def reply_form(self, inputs: Fields) -> ReplyForm:
        return matcher.matches_form(len(inputs["issues"]), len(inputs["claims"]))


def pair_inputs(pool: Pool, policy: Policy) -> Fields:
    """What the judge and the analyzer see of a row. The winner is not among it."""
    return {"policy": policy, **_material(pool, policy)}


def verifier_inputs(pool: Pool, policy: Policy, claims: Sequence[Claim]) -> Fields:
    return {"criteria": policy.descriptions, **_material(pool, policy), "claims": list(claims)}


def matcher_inputs(issues: Sequence[Issue], claims: Sequence[Claim]) -> Fields:
    """What a claim rests on has no bearing on its matches."""
    return {"issues": list(issues), "claims": [_without_parents(claim) for claim in claims]}


def judge_messages(pool: Pool, policy: Policy) -> ChatMessages:
    """The same bytes that sampling sends."""
    return chat_messages(judge.Judge, [], pair_inputs(pool, policy))


def judge_prompt(config: Config) -> JudgePrompt:
    """What a trained judge needs, to be asked later as it was in training."""
    return JudgePrompt(
        instructions=judge.Judge.instructions,
        reply_form=reply_description(judge.Judge),
        policies=config.known_policies,
        default_domain=config.domain_named(None),
    )


def _without_parents(claim: Claim) -> Claim:
    return claim.model_copy(update={"parents": ()}) if claim.parents else claim


def _material(pool: Pool, policy: Policy) -> Fields:
    return {
        "reference": "\n\n".join(filter(None, (policy.reference, pool.reference))) or None,
        "conversation": pool.prompt,
        "response_a": pool.response_a,
        "response_b": pool.response_b,
    }
