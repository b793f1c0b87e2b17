"""Replies of a typical size and drift, which steer a rehearsal as real ones would steer the build. docs/cost.md gives
the source of each rate."""

from itertools import count
from random import Random
from textwrap import wrap

from pydantic_core import to_json

from decert.auditing.extraction import MOST_CLAIMS
from decert.building.work import Work
from decert.certificate.form import Certificate, Claim, Side, Winner, other_side
from decert.certificate.labels import Issue, Match, Support
from decert.certificate.policy import Policy
from decert.data.pool import Pool
from decert.programs.gateway.call import Call
from decert.signatures.verifier import in_runs

_POOL_KINDS = {"all wrong": 2, "all right": 5, "mixed": 5}
_UNSOUND_IF_RIGHT, _UNSOUND_IF_WRONG = 1 / 10, 2 / 3
_PARTIAL_SUPPORT = 1 / 20
_MATCH_OF_EACH_LABEL = 1 / 2  # for an issue and a certificate
_ISSUES = 3
_CLAIM_WORDS = 32
_QUOTE_CHARACTERS = 120


class Guesses:
    """With no `work`, the claims of a call are taken for one right certificate."""

    def __init__(self, pool: Pool, work: Work | None = None) -> None:
        self._pool, self._work, self._random, self._serial = pool, work, Random(pool.id), count()
        [kind] = self._random.choices(list(_POOL_KINDS), list(_POOL_KINDS.values()))
        self._share_right = {"all wrong": 0, "all right": 1, "mixed": 0.5}[kind]

    def reply_to(self, call: Call) -> str:
        inputs = call.request.inputs
        if call.role == "judge":
            return self._certificate(inputs["policy"]).render()
        if call.role == "analyzer":
            return to_json({"issues": self._issues(inputs["policy"])}).decode()
        if call.role == "verifier":
            return to_json({"support": in_runs(inputs["claims"], self._support(inputs["claims"]))}).decode()
        if call.role == "second_look":
            return to_json({"finding": {"reason": self._sentence(), "label": "no"}}).decode()
        if call.role == "extractor":
            return to_json({"extraction": _extraction(inputs["rationale"], next(iter(inputs["criteria"])))}).decode()
        if call.role == "examiner":
            edit = {
                "response": "A",
                "old": inputs["response_a"][:200],
                "new": self._sentence(),
                "now": self._sentence(),
            }
            return to_json(
                {"flaws": [{"claim": 1, "flaw": "non_sequitur"}]} if "claims" in inputs else {"edit": edit}
            ).decode()
        return to_json({"matches": self._matches(len(inputs["issues"]), inputs["claims"])}).decode()

    def _certificate(self, policy: Policy) -> Certificate:
        winner: Side = "A" if self._pool.winner == "A" else "B"
        verdict = winner if self._random.random() < self._share_right else other_side(winner)
        claims: list[Claim] = []
        for criterion in policy.criteria:
            claims += [Claim(criterion=criterion, text=self._sentence(), side=side) for side in ("A", "B")]
            winners: list[Winner] = [verdict, verdict, verdict, "tie", other_side(verdict)]
            result, parents = self._random.choice(winners), (len(claims) - 1, len(claims))
            claims.append(Claim(criterion=criterion, text=self._sentence(), winner=result, parents=parents))
        blocks = tuple(index // 3 for index in range(len(claims)))
        return Certificate(claims=tuple(claims), blocks=blocks, decision=self._sentence(), verdict=verdict)

    def _issues(self, policy: Policy) -> list[Issue]:
        criterion = next(iter(policy.criteria))
        return [
            Issue(issue=self._sentence(), criterion=criterion, importance=self._random.randint(1, 3), favors="A")
            for _ in range(_ISSUES)
        ]

    def _support(self, claims: list[Claim]) -> list[Support]:
        labels: list[Support] = ["partial" if self._random.random() < _PARTIAL_SUPPORT else "yes" for _ in claims]
        for is_right, places in self._certificates_in(claims):
            if self._random.random() < (_UNSOUND_IF_RIGHT if is_right else _UNSOUND_IF_WRONG):
                labels[self._random.choice(places)] = "no"
        return labels

    def _matches(self, issues: int, claims: list[Claim]) -> list[Match]:
        return [
            Match(issue=issue, claim=self._random.choice(places) + 1, match=label)
            for _, places in self._certificates_in(claims)
            for issue in range(1, issues + 1)
            for label in ("full", "partial")
            if self._random.random() < _MATCH_OF_EACH_LABEL
        ]

    def _certificates_in(self, claims: list[Claim]) -> list[tuple[bool, list[int]]]:
        """Whether each is right, and where its claims stand in the list."""
        if self._work is None:
            return [(True, list(range(len(claims))))]
        places = {claim.text: place for place, claim in enumerate(claims)}
        return [
            (self._work.is_right(index), [places[claim.text] for claim in certificate.claims])
            for index, certificate in self._work.parsed.items()
            if all(claim.text in places for claim in certificate.claims)
        ]

    def _sentence(self) -> str:
        return f"{next(self._serial)}{' word' * _CLAIM_WORDS}"


def _extraction(rationale: str, criterion: str) -> dict[str, object]:
    """All of the text, as claims of a usual length."""
    quotes = [quote for quote in wrap(rationale, _QUOTE_CHARACTERS) if any(map(str.isalnum, quote))][:MOST_CLAIMS]
    fields = {"about": "A", "type": "fact", "favors": "A", "from": [], "cites": "", "criterion": criterion}
    return {"claims": [{"quote": quote, **fields} for quote in quotes], "verdict": "A"}
