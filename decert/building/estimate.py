"""The result of a dry run."""

from decert.folders.summary import Usage
from decert.records import Record


class Estimate(Record):
    """What a command has yet to ask, by role. The dollars leave out the `unpriced` models. `spent` is what its
    folder has cost so far."""

    pools: int
    usage: dict[str, Usage]
    usd: float
    unpriced: list[str]
    spent: float
