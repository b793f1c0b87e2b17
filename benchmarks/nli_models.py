"""How well do NLI models verify and match? Thresholds are fitted on half of the bundled sample, which is
model-labelled, and everything else is measured on the other half.

python benchmarks/nli_models.py MODEL... [--metacritique annotation_data.json]
"""

import argparse
import json
import random
import time
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import decert
from decert.data.reader import read_pools
from decert.data.source import SAMPLE
from decert.programs.gateway.parameters import NLI_MATCH_FLOOR
from decert.programs.local.nli import Entailment, Question
from decert.programs.local.nli_roles import match_question, support_question

CONFIG = decert.load_config(preset="cpu")
THRESHOLDS = {"support": CONFIG.tau_loc, "match": NLI_MATCH_FLOOR}


def sample_questions(pools):
    """(question, label) by task. "partial" is the least certain label, and is left out."""
    tasks = {"support": [], "match": []}
    for pool in pools:
        responses = {"A": pool.response_a, "B": pool.response_b}
        for judgment in pool.judgments:
            claims = decert.parse_certificate(judgment.text, CONFIG.known_policies[pool.domain]).claims
            matches = {(match.issue, match.claim): match.match for match in judgment.matches}
            for number, (claim, label) in enumerate(zip(claims, judgment.support, strict=True), start=1):
                if label != "partial":
                    tasks["support"].append((support_question(claim, claims, responses), label == "yes"))
                for index, issue in enumerate(pool.issues, start=1):
                    if (match := matches.get((index, number))) != "partial":
                        tasks["match"].append((match_question(issue.issue, claim.text), match == "full"))
    return tasks


def metacritique_questions(path):
    """Human labels: is a critique's claim true of the response, and does the critique cover a reference point?"""
    tasks = {"support": [], "match": []}
    for item in json.loads(path.read_bytes()):
        for critique in (item[key] for key in ("human_critique", "llm1_critique", "llm2_critique")):
            for claim, label in zip(critique["aius"], critique["precision_labels"], strict=True):
                tasks["support"].append((Question([("The answer: ", item["response"])], claim), label))
            for point, label in zip(item["gpt4_critique"]["aius"], critique["recall_labels"], strict=True):
                tasks["match"].append((Question([("", point)], critique["critique"][:800]), label))
    return tasks


def scored(model, questions, count):
    """The scores of `count` true and `count` false questions."""
    questions = random.Random(0).sample(questions, len(questions))
    kinds = ([question for question, label in questions if label == kind][:count] for kind in (True, False))
    return [np.array(model.scores(kind)[0]) for kind in kinds]


def auc(true, false):
    return round(mannwhitneyu(true, false).statistic / len(true) / len(false), 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--metacritique", type=Path)
    parser.add_argument("--count", type=int, default=80, help="true questions a task, and as many false ones")
    arguments = parser.parse_args()
    pools = [pool for _, pool in read_pools(SAMPLE)]
    fitting, reporting = (sample_questions([p for p in pools if int(p.id[-2:]) % 2 == odd]) for odd in (1, 0))
    for name in arguments.models:
        model = Entailment(name)
        for task, threshold in THRESHOLDS.items():
            started = time.monotonic()
            true, false = scored(model, reporting[task], arguments.count)
            result = {"model": name, "task": task, "n": [len(true), len(false)], "auc": auc(true, false)}
            result["questions_a_second"] = round((len(true) + len(false)) / (time.monotonic() - started), 1)
            if name == CONFIG.verifier.name:
                result["true_refused"] = round((true < threshold).mean(), 2)
                result["false_accepted"] = round((false >= threshold).mean(), 2)
                true, false = scored(model, fitting[task], arguments.count)
                gains = {step / 20: (true >= step / 20).mean() - (false >= step / 20).mean() for step in range(1, 20)}
                result["fitted_threshold"] = max(gains, key=gains.get)
                if arguments.metacritique:
                    human = metacritique_questions(arguments.metacritique)[task]
                    result["metacritique_auc"] = auc(*scored(model, human, arguments.count))
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
