"""CSV that a spreadsheet opens as text."""

# A spreadsheet would run a cell that starts with one of these, so it gets a leading apostrophe.
GUARDED = ("=", "+", "-", "@", "\t", "\r", "'")
LONGEST_CELL = 32_767  # Excel's limit


def guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(GUARDED) else cell
