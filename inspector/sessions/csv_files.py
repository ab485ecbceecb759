"""Writes CSV files that a spreadsheet opens as they are."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

Row = Sequence[object]
# A spreadsheet would run these as formulas. No number is ever passed as text.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Writes a whole file or none. It has a byte order mark, so that Excel reads it as UTF-8."""
    draft = path.with_suffix(".part")
    try:
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            table = csv.writer(file)
            table.writerow(header)
            table.writerows(rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def escaped(cell: object) -> object:
    """Returns the cell, with a quote before any text that a spreadsheet would take as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
