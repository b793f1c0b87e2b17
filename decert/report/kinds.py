"""The kinds by which a page's pools can be filtered."""

from collections.abc import Iterator

from decert.certificate.labels import is_no
from decert.folders.rows import ScoreRow


def kinds_of(row: ScoreRow, is_right: bool | None) -> Iterator[str]:
    if row.status in ("invalid", "failed"):
        yield "invalid judgment" if row.status == "invalid" else "failed call"
    elif is_right is False:
        yield "wrong verdict"
    elif (
        is_right
        and row.soundness != 1
        and any(each.support is not None and is_no(each.support) for each in row.claims or ())
    ):
        yield "right verdict, unsound reasons"
