"""How well do the flags find wrong verdicts? Audits the prose judgments that LLMBar's repository records.

python benchmarks/audit_flags.py LLMBAR_FOLDER -c CONFIG [--each 12] [--skip 0] [--longest 1200] [--work FOLDER]
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import decert
from decert.data.files import json_lines
from decert.data.reader import read_rows
from decert.data.recorded import judgments_in
from decert.records import digest


def recorded(folder):
    for file in sorted(folder.glob("**/evaluators/*/CoT/result.json")):
        for row in read_rows(file):
            yield row.pool, judgments_in(row)


def row_of(pool, judgments):
    fields = pool.model_dump(include={"prompt", "response_a", "response_b", "winner"})
    return {**fields, "id": f"{pool.id}/{judgments[0].model}", "judgments": judgments}


def by_truth(rows, folder, config):
    """Of the judgments in the original order."""
    decert.audit(rows, folder, config, yes=True)
    counts = {"wrong": Counter(), "right": Counter()}
    for _, row in json_lines(folder / "scores.jsonl"):
        if not row["swapped"]:
            audited = ["audited", *row["flags"], *(["any flag"] if row["flags"] else [])]
            counts["right" if row["right"] else "wrong"].update(["failed"] if row["status"] == "failed" else audited)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-c", "--config")
    parser.add_argument("--each", type=int, default=12, help="wrong verdicts to audit, and as many right ones")
    parser.add_argument("--skip", type=int, default=0, help="pass over the first of each")
    parser.add_argument("--longest", type=int, default=1200, help="characters of a pair with its rationale")
    parser.add_argument("--work", type=Path, default=Path("runs/audit-flags"))
    given = parser.parse_args()
    config, everything = decert.load_config(given.config), list(recorded(given.folder))

    # A flip shows in the verdicts alone, so it is counted on all, with no call.
    bare = [row_of(pool, [each.model_copy(update={"text": ""}) for each in both]) for pool, both in everything]
    flips = {
        truth: {"judgments": counts["audited"], "order_flip": counts["order_flip"]}
        for truth, counts in by_truth(bare, given.work / "flips", config).items()
    }
    sample = {True: [], False: []}
    for pool, (first, _) in sorted(everything, key=lambda each: digest(each[0].id, each[1][0].model)):
        if len(pool.prompt[0].content + pool.response_a + pool.response_b + first.text) <= given.longest:
            sample[first.verdict == pool.winner].append(row_of(pool, [first]))
    rows = [row for side in sample.values() for row in side[given.skip :][: given.each]]
    print(json.dumps({"all": flips, "sample": by_truth(rows, given.work / "sample", config)}, indent=2))


if __name__ == "__main__":
    main()
