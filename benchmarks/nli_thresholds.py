"""Fits the thresholds of the `cpu` preset's NLI model, on the train and validation parts of the bundled sample. The
test part is left for `decert check --preset cpu --part test`.

python benchmarks/nli_thresholds.py [--count N]
"""

import argparse
import json

from nli_models import CONFIG, sample_questions, scored

from decert.data.reader import read_rows
from decert.data.source import SAMPLE
from decert.evaluation.labelled.reader import part_of, read_labelled
from decert.programs.local.nli import Entailment

THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.55, 0.6, 0.7, 0.8, 0.9, 0.95)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=200, help="true questions a task, and at most as many false ones")
    count = parser.parse_args().count
    items = read_labelled(None, CONFIG, ["verifier"], limit=1000).items
    fitting = {item.pool.id for item in items if part_of(item, CONFIG.seed) != "test"}
    model = Entailment(CONFIG.verifier.name)
    for task, questions in sample_questions([pool for _, pool, _ in read_rows(SAMPLE) if pool.id in fitting]).items():
        true, false = scored(model, questions, count)
        accuracy = {at: round(((true >= at).mean() + (false < at).mean()) / 2, 3) for at in THRESHOLDS}
        print(json.dumps({"task": task, "n": [len(true), len(false)], "balanced_accuracy": accuracy}), flush=True)


if __name__ == "__main__":
    main()
