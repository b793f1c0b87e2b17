"""A stand-in auditor that answers from the withheld labels of some pools."""

import json
from collections import defaultdict

import decert
from tests.helpers import read_lines
from tests.stand_in import replies


def withheld(pools):
    """The pairs and their judgments' text, with no label."""
    kept = ("model", "text", "finish_reason")
    return [
        {**pool, "issues": None, "judgments": [{key: each.get(key) for key in kept} for each in pool["judgments"]]}
        for pool in pools
    ]


def selection_of(run):
    """The kinds and qualities that were selected. Texts of equal quality count as the same."""
    targets = {row["id"]: round(row["quality"], 9) for row in read_lines(run / "sft.jsonl")}
    pairs = {
        row["id"]: (row["kind"], round(row["chosen_quality"], 9), round(row["rejected_quality"], 9))
        for row in read_lines(run / "dpo.jsonl")
    }
    return targets, pairs


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Oracle:
    """Within a pool, each claim's text must be unique."""

    def __init__(self, pools):
        config = decert.load_config(preset="openai")
        self._by_responses, self._by_claim = defaultdict(list), defaultdict(list)
        for pool in pools:
            policy, labels = config.known_policies[config.domain_named(pool.get("domain"))], {}
            for judgment in pool["judgments"]:
                found = decert.parse_certificate(judgment["text"], policy, judgment.get("finish_reason"))
                for number, claim in enumerate(getattr(found, "claims", ()), start=1):
                    matches = [match for match in judgment["matches"] if match["claim"] == number]
                    labels[plain(claim.text)] = judgment["support"][number - 1], matches
                    self._by_claim[plain(claim.text)].append((pool, labels))
            self._by_responses[plain(pool["response_a"]), plain(pool["response_b"])].append((pool, labels))

    def __call__(self, call):
        return replies(self.text_for(call))

    def text_for(self, call):
        return compact(getattr(self, f"_{call.role}")(call))

    def _analyzer(self, call):
        return {"issues": self._shown(call)[0]["issues"]}

    def _verifier(self, call):
        _, labels = self._shown(call)
        return call.support([labels[plain(text)][0] for text in call.items("claims")])

    def _matcher(self, call):
        claims, issues = (list(map(plain, call.items(name))) for name in ("claims", "issues"))
        labels = next(
            labels
            for pool, labels in self._by_claim[claims[0]]
            if [plain(issue["issue"]) for issue in pool["issues"]] == issues and labels.keys() >= set(claims)
        )
        numbered = enumerate(claims, start=1)
        return {"matches": [{**match, "claim": number} for number, text in numbered for match in labels[text][1]]}

    def _shown(self, call):
        candidates = self._by_responses[plain(call.field("response_a")), plain(call.field("response_b"))]
        return next(each for each in candidates if plain(_last_turn(each[0])) in plain(call.field("conversation")))


def _last_turn(pool):
    return pool["prompt"] if isinstance(pool["prompt"], str) else pool["prompt"][-1]["content"]


def plain(text):
    return " ".join(text.replace("\u200b", "").split())
