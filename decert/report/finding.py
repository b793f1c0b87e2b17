"""One audited judgment, as it prints in a terminal and in a notebook."""

from collections.abc import Iterator
from textwrap import fill

from pydantic import Field

from decert.certificate.scores import SCORES
from decert.data.pool import Pool
from decert.folders.rows import AuditRow
from decert.report.of_audit import audit_view
from decert.report.page import fragment, label_of
from decert.report.panels import words
from decert.terminal import printable

_WIDTH = 100


class Finding(AuditRow):
    pool: Pool = Field(exclude=True)

    def __str__(self) -> str:
        return printable("\n".join(self._lines()))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return fragment(audit_view(self.pool, [self]))

    def _lines(self) -> Iterator[str]:
        truth = "" if self.right is None else " (right)" if self.right else f" (wrong: the winner is {self.winner})"
        yield f"Verdict {self.verdict or 'none'}{truth}. Flags: {', '.join(map(words, self.flags)) or 'none'}."
        if self.sentence:
            yield _item("", self.sentence)
        scores = [
            f"{words(name)} {value:.2f}" for name in (*SCORES, "margin") if (value := getattr(self, name)) is not None
        ]
        yield from [", ".join(scores).capitalize()] if scores else []
        for number, claim in enumerate(self.claims or (), start=1):
            about = f"On {claim.side}: " if claim.side else ""
            grounds = f" (from {', '.join(map(str, claim.parents))})" if claim.parents else ""
            yield _item(label_of(claim), f"{number}. {about}{claim.text}{grounds}")
        for issue in self.issues or ():
            yield _item("covered" if issue.covered else "missed", f"Issue: {issue.issue}")


def _item(mark: str, text: str) -> str:
    return fill(text, _WIDTH, initial_indent=f"  {mark:<9}", subsequent_indent=" " * 11)
