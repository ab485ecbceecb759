"""CSV files as spreadsheets save them: any usual separator, a title above, empty rows."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter, Readings
from training.data.labels import LabelError, plain

FILE_COLUMNS = ("file", "filename", "image", "imageid")
COIL_COLUMNS = ("coil", "coilid", "coilno", "coilnr", "coilnumber", "coilname")
_HEADER_WITHIN_LINES = 30
_MISSING = frozenset({"", "na", "nan", "null", "none"})


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # By the heading's plain form, without any unit in brackets.

    def first_of(self, columns: Sequence[str]) -> str:
        return next((self.cells[column] for column in columns if column in self.cells), "")


def read_table(path: Path, key_columns: Collection[str]) -> list[Row]:
    """The header is the first line with one of `key_columns` beside another column."""
    csv.field_size_limit(2**24)  # A run-length mask is one long cell.
    try:
        lines = path.read_text("utf-8-sig").splitlines()
        for start, line in enumerate(lines[:_HEADER_WITHIN_LINES]):
            for separator in ",;\t|":
                header = [
                    _heading(cell) for cell in next(csv.reader([line], delimiter=separator), [])
                ]
                if sum(map(bool, header)) > 1 and set(header) & set(key_columns):
                    return list(_rows(lines, start + 1, separator, header))
    except UnicodeDecodeError:
        raise LabelError("cannot be read as text; save it as CSV UTF-8") from None
    except csv.Error as error:
        raise LabelError(f"not a CSV file: {error}") from error
    raise LabelError(f"no header line with a column named {' or '.join(key_columns)}")


def _heading(cell: str) -> str:
    return plain(re.sub(r"[(\[].*", "", cell))


def _rows(lines: list[str], start: int, separator: str, header: list[str]) -> Iterator[Row]:
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise LabelError(f"two columns are named '{repeated[0]}'")
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    for cells in reader:
        line = start + reader.line_num
        cells = [cell.strip() for cell in cells]  # noqa: PLW2901
        if any(cells[len(header) :]):
            raise LabelError(f"line {line} has more cells than the header")
        if any(cells) and [*map(_heading, cells[: len(header)])] != header:
            yield Row(line, dict(zip(header, [*cells, *[""] * len(header)], strict=False)))


def read_readings(rows: Sequence[Row], parameters: Sequence[Parameter]) -> list[Readings]:
    """Each row's values. An empty cell, or one such as n/a, is missing."""
    readings: list[dict[str, float | str]] = [{} for _ in rows]
    for parameter in parameters if rows else ():
        if (column := plain(parameter.name)) not in rows[0].cells:
            raise LabelError(f"no column for the parameter {parameter.name}")
        cells = [row.cells[column] for row in rows]
        decimal_comma = not parameter.choices and _has_decimal_commas(parameter.name, cells)
        for row, cell, values in zip(rows, cells, readings, strict=True):
            if plain(cell) in _MISSING and cell not in parameter.choices:
                continue
            try:
                code = parameter.encode(cell.replace(",", ".") if decimal_comma else cell)
            except InspectorError as error:
                raise LabelError(f"line {row.line}: {error}") from error
            values[parameter.name] = parameter.choices[int(code)] if parameter.choices else code
    return list(readings)


def _has_decimal_commas(name: str, cells: list[str]) -> bool:
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and (
        any("." in cell for cell in cells)
        or all(re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+", cell) for cell in with_comma)
    ):
        raise LabelError(
            f"{name}: the comma in '{with_comma[0]}' could mark decimals or thousands; "
            "write numbers as 1234.5"
        )
    return bool(with_comma)
