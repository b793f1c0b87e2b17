"""Stand-in auditors for the bundled sample: one that knows its labels, and others that do not."""

import json
from random import Random

from decert.data.source import SAMPLE
from tests.helpers import read_lines
from tests.oracle import Oracle, compact, plain
from tests.stand_in import replies

POOLS = read_lines(SAMPLE)


class SampleOracle(Oracle):
    """Also knows what a check makes of the sample: edited certificates, and found issues as claims."""

    def __init__(self, pools=POOLS):
        super().__init__(pools)
        self._matches = {
            (plain(pool["issues"][match["issue"] - 1]["issue"]), text): match["match"]
            for text, known in self._by_claim.items()
            for pool, labels in known
            for match in labels[text][1]
        }

    def __call__(self, call):
        return super().__call__(call) if call.role in ("analyzer", "verifier", "matcher", "second_look") else None

    def _verifier(self, call):
        return call.support([self.truth(call, text) for text in call.items("claims")])

    def _second_look(self, call):
        return {"finding": {"reason": "I looked.", "label": self.truth(call, call.items("claims")[-1])}}

    def _matcher(self, call):
        found = (
            {"issue": issue, "claim": claim, "match": "full" if wanted == text else self._matches.get((wanted, text))}
            for issue, wanted in enumerate(map(plain, call.items("issues")), start=1)
            for claim, text in enumerate(map(plain, call.items("claims")), start=1)
        )
        return {"matches": [match for match in found if match["match"]]}

    def truth(self, call, text):
        return self._shown(call)[1].get(plain(text), ["no" if "backs up its answer" in text else "yes"])[0]


def guessing(says_yes, roles=("verifier", "matcher"), otherwise=None):
    """Answers by `says_yes(random)`, for some roles. As an analyzer it finds the real issues, and guesses whom they
    favour."""
    oracle = SampleOracle()

    def answer(call):
        if call.role not in roles:
            return (otherwise or oracle)(call)
        random = Random(call.prompt)
        if call.role == "analyzer":
            issues = json.loads(oracle.text_for(call))["issues"]
            return replies(compact({"issues": [{**each, "favors": "AB"[says_yes(random)]} for each in issues]}))
        claims = range(1, len(call.items("claims")) + 1)
        if call.role == "verifier":
            return replies(compact(call.support(["yes" if says_yes(random) else "no" for _ in claims])))
        pairs = [(issue, claim) for issue in range(1, len(call.items("issues")) + 1) for claim in claims]
        matches = [{"issue": issue, "claim": claim, "match": "full"} for issue, claim in pairs if says_yes(random)]
        return replies(compact({"matches": matches}))

    return answer


def coin(random):
    return random.random() < 0.5


def always(random):
    return True
