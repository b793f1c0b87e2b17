"""How well do NLI models verify and match, on the even-numbered pools of the bundled sample, which is model-labelled?

python benchmarks/nli_models.py MODEL...
"""

import argparse
import json
import random
import time

import numpy as np
from scipy.stats import mannwhitneyu

import decert
from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.programs.local.nli import Entailment
from decert.programs.local.nli_roles import match_question, support_question

CONFIG = decert.load_config(preset="cpu")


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
    parser.add_argument("--count", type=int, default=80, help="true questions a task, and as many false ones")
    arguments = parser.parse_args()
    pools = [pool for _, pool, _ in read_rows(SAMPLE)]
    tasks = sample_questions([pool for pool in pools if int(pool.id[-2:]) % 2 == 0])
    for name in arguments.models:
        model = Entailment(name)
        for task, questions in tasks.items():
            started = time.monotonic()
            true, false = scored(model, questions, arguments.count)
            result = {"model": name, "task": task, "n": [len(true), len(false)], "auc": auc(true, false)}
            result["questions_a_second"] = round((len(true) + len(false)) / (time.monotonic() - started), 1)
            print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
