"""Rows from CSV or TSV. Every cell stays text."""

import csv
import io
from collections import Counter
from collections.abc import Container, Iterator
from itertools import chain, islice
from pathlib import Path

from decert.certificate.policy import name_key
from decert.data.lines import MAX_ROW_BYTES, OnBad, bounded_lines, opened, refuse, too_large
from decert.errors import InputError

_DELIMITERS = ",;\t"
_MOST_TITLE_LINES = 30


class Cells(dict[str, str]):
    """A row in which even a list is text."""


def table_rows(path: Path, known: Container[str] = (), on_bad: OnBad = refuse) -> Iterator[tuple[str, Cells]]:
    """Column names are in lower case. The header is the first line with two names whose keys are `known`."""
    csv.field_size_limit(MAX_ROW_BYTES)
    with opened(path, str(path)) as raw:
        # A row that is too large may end inside a quoted cell, so nothing after it can be trusted.
        lines = (line for _, line in bounded_lines(io.TextIOWrapper(raw, encoding="utf-8-sig"), str(path), refuse))
        line = 1
        try:
            above, delimiter = _find_header(top := list(islice(lines, _MOST_TITLE_LINES)), known)
            # A space after each delimiter is layout if the header has one too, and else text.
            is_spaced = all(name.startswith(" ") for name in "".join(top[above : above + 1]).split(delimiter)[1:])
            reader = csv.reader(chain(top[above:], lines), delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
            names = _names(next(reader, []), path)
            line = above + reader.line_num + 1
            for row, cells in enumerate(reader, start=above + 2):
                place = f"{path}, line {line}" + ("" if row == line else f" (row {row})")
                line = above + reader.line_num + 1
                if not any(cell.strip() for cell in cells):
                    continue
                if fault := _fault(cells, names, delimiter):
                    on_bad(InputError(f"{place}: {fault}"))
                elif sum(map(len, cells)) > MAX_ROW_BYTES:
                    on_bad(too_large(place))
                else:
                    yield place, Cells(zip(names, cells, strict=False))
        except UnicodeDecodeError:
            raise InputError(f"{path}: not UTF-8 text. Save the file as CSV in UTF-8.") from None
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: not valid CSV ({error}). Is a quotation mark left open?") from None


def _fault(cells: list[str], names: list[str], delimiter: str) -> str | None:
    if any(cell.strip() for cell in cells[len(names) :]):
        return f"has more cells than the header has names. Is a {delimiter!r} unquoted?"
    if any(names[len(cells) :]):
        return "has fewer cells than the header has names. Is a line break unquoted?"
    if delimiter == "\t" and any(
        "\n" in cell and cell.count("\t") >= len(names) - 1 and "\n\t" not in cell for cell in cells
    ):
        return "a cell starts with a quotation mark, and takes in the rows after it. Quote cells as in CSV."
    return None


def _find_header(top: list[str], known: Container[str]) -> tuple[int, str]:
    """The number of lines above it, and its delimiter."""
    for above, line in enumerate(top):
        for delimiter in _DELIMITERS:
            if sum(name_key(name.strip('" \n')) in known for name in line.split(delimiter, 1000)) >= 2:
                return above, delimiter
    above = next((index for index, line in enumerate(top) if line.strip(f"{_DELIMITERS} \n")), 0)
    return above, max(_DELIMITERS, key="".join(top[above : above + 1]).count)


def _names(header: list[str], path: Path) -> list[str]:
    names = [name.strip().lower() for name in header]
    if twice := [name for name, count in Counter(filter(None, names)).items() if count > 1]:
        raise InputError(f"{path}: the header has two columns named {twice[0]!r}")
    return names
