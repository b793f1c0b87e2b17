"""Found issues against reference issues: one to one, with directions agreeing (Appendix D)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from decert.certificate.form import Claim
from decert.certificate.labels import Issue, ReferenceIssue
from decert.evaluation.intervals import Counts, share
from decert.programs.auditors import Auditors

precision, recall = share("found", "invented"), share("found", "missed")


def f1(sums: Mapping[str, Any], prefix: str = "") -> Any:
    found = 2 * sums[f"{prefix}found"]
    return found / (found + sums[f"{prefix}invented"] + sums[f"{prefix}missed"])


def chance_f1(sums: Mapping[str, Any]) -> Any:
    """The better of two blind analyzers: one that writes of another pair, and one that tosses a coin for directions."""
    return np.maximum(f1(sums, "other "), (f1(sums) + f1(sums, "reversed ")) / 2)


class Pairing(NamedTuple):
    """`values` has a row for each reference issue and a column for each text that was found."""

    values: Any

    @property
    def pairs(self) -> dict[int, int]:
        assigned = zip(*linear_sum_assignment(self.values, maximize=True), strict=True)
        return {int(row): int(column) for row, column in assigned if self.values[row, column]}

    def counts(self, prefix: str = "") -> Counts:
        """A partial match counts half."""
        found, (wanted, written) = sum(self.values[pair] for pair in self.pairs.items()), self.values.shape
        return {f"{prefix}found": found, f"{prefix}invented": written - found, f"{prefix}missed": wanted - found}


async def paired_claims(auditors: Auditors, reference: Sequence[ReferenceIssue], claims: tuple[Claim, ...]) -> Pairing:
    values = np.zeros((len(reference), len(claims)))
    for match in (await auditors.match(reference, {0: claims}))[0] if claims else ():
        place = match.issue - 1, match.claim - 1
        values[place] = max(values[place], match.value)
    return Pairing(values)


async def paired_issues(
    auditors: Auditors, reference: Sequence[ReferenceIssue], found: Sequence[Issue]
) -> tuple[Pairing, Pairing]:
    """With directions agreeing, and as if each found direction were reversed. Where a reference issue has no direction
    apart from its words, the matcher alone decides."""
    claims = tuple(Claim(criterion=issue.criterion, text=issue.issue) for issue in found)
    values = (await paired_claims(auditors, reference, claims)).values
    agrees = np.array([[wanted.favors in (None, each.favors) for each in found] for wanted in reference], dtype=bool)
    return Pairing(values * agrees), Pairing(values * ~agrees)
