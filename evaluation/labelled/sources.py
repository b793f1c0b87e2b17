"""The public sets that have labels for the auditors."""

from decert.data.downloads import HELPSTEER3, fetched
from decert.data.files import file_rows
from decert.data.lines import Rows
from decert.data.source import source_rows

NAMES = ("haluquestqa", "helpsteer3", "helpsteer3-atomic", "metacritique")


def named_rows(name: str) -> Rows:
    return source_rows(HELPSTEER3) if name == "helpsteer3" else file_rows(fetched(name))


def benchmark_rows(name: str) -> Rows:
    """HelpSteer3-Atomic's test rows are the paper's rationale benchmark, so no prompt may be tuned on their prompts."""
    return named_rows("helpsteer3-atomic-test") if name.startswith("helpsteer3") else iter(())
