"""Reads CSV files as spreadsheets save them: with any usual separator, titles and empty rows."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter, Readings
from training.data.labels import LabelError, plain_name

FILE_COLUMNS = ("file", "filename", "image", "imageid")
COIL_COLUMNS = ("coil", "coilid", "coilno", "coilnr", "coilnumber", "coilname")
_HEADER_WITHIN_LINES = 30
_MAX_CELL_LENGTH = 2**24  # A run-length mask is one long cell.
_SEPARATORS = (",", ";", "\t", "|")
_WORDS_FOR_MISSING = frozenset({"", "na", "nan", "null", "none"})
_WITH_THOUSANDS_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+")


@dataclass(frozen=True)
class TableRow:
    line_number: int
    cells: dict[str, str]  # The key is the heading's plain name, without any unit in brackets.

    def first_of(self, columns: Sequence[str]) -> str:
        """Returns the cell in the first of these columns that exists, or else an empty text."""
        return next((self.cells[column] for column in columns if column in self.cells), "")


def read_table(path: Path, key_columns: Collection[str]) -> list[TableRow]:
    """Returns the rows below the header.

    The header is the first line that has one of `key_columns` and at least one other column.
    """
    csv.field_size_limit(_MAX_CELL_LENGTH)
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        for line_number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line], delimiter=separator), [])
                header = [_heading(cell) for cell in cells]
                headings = [heading for heading in header if heading]
                if len(headings) > 1 and any(heading in key_columns for heading in headings):
                    return list(_rows_below(lines, line_number, separator, header))
    except UnicodeDecodeError:
        raise LabelError("cannot be read as text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise LabelError(f"not a CSV file: {error}") from error
    raise LabelError(f"no header line with a column named {' or '.join(key_columns)}")


def _heading(cell: str) -> str:
    without_unit = re.sub(r"[(\[].*", "", cell)
    return plain_name(without_unit)


def _rows_below(
    lines: list[str], header_line_number: int, separator: str, header: list[str]
) -> Iterator[TableRow]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise LabelError(f"two columns are named '{repeated[0]}'")
    width = len(header)
    reader = csv.reader(lines[header_line_number:], delimiter=separator, skipinitialspace=True)
    for raw_cells in reader:
        line_number = header_line_number + reader.line_num
        cells = [cell.strip() for cell in raw_cells]
        if any(cells[width:]):
            raise LabelError(f"line {line_number} has more cells than the header")
        repeats_header = [_heading(cell) for cell in cells[:width]] == header
        if any(cells) and not repeats_header:
            padded = cells + [""] * width
            yield TableRow(line_number, dict(zip(header, padded[:width], strict=True)))


def read_readings(rows: Sequence[TableRow], parameters: Sequence[Parameter]) -> list[Readings]:
    """Returns each row's readings. An empty cell, or one such as n/a, gives no reading."""
    if not rows:
        return []
    readings_by_row: list[dict[str, float | str]] = [{} for _ in rows]
    for parameter in parameters:
        column = plain_name(parameter.name)
        if column not in rows[0].cells:
            raise LabelError(f"no column for the parameter {parameter.name}")
        cells = [row.cells[column] for row in rows]
        decimal_commas = not parameter.choices and _has_decimal_commas(parameter.name, cells)
        for row, cell, readings in zip(rows, cells, readings_by_row, strict=True):
            if plain_name(cell) in _WORDS_FOR_MISSING and cell not in parameter.choices:
                continue
            text = cell.replace(",", ".") if decimal_commas else cell
            try:
                code = parameter.encode(text)
            except InspectorError as error:
                raise LabelError(f"line {row.line_number}: {error}") from error
            readings[parameter.name] = parameter.choices[int(code)] if parameter.choices else code
    return list(readings_by_row)


def _has_decimal_commas(parameter_name: str, cells: list[str]) -> bool:
    """Says whether a column's commas mark decimals. Raises LabelError if that is not clear."""
    with_comma = [cell for cell in cells if "," in cell]
    if not with_comma:
        return False
    has_points = any("." in cell for cell in cells)
    could_be_thousands = all(_WITH_THOUSANDS_COMMAS.fullmatch(cell) for cell in with_comma)
    if has_points or could_be_thousands:
        raise LabelError(
            f"{parameter_name}: the comma in '{with_comma[0]}' could mark decimals or thousands; "
            "write numbers as 1234.5"
        )
    return True
