"""Turns the text of one telegram into named values. It does no I/O."""

import json
import re

from inspector.config.plant import Scaled, SerialFeed, Validity, wire_bytes
from inspector.domain.readings import COIL_ID, Value, as_number, reading_key
from inspector.plant.framing import checksum

Values = dict[str, Value | None]  # None is a value that came, and is bad.
_NAME = re.compile(r"[^\W\d][\w .-]{0,63}")
_PADDING = " \0"
_SEPARATORS = ";\t|,"  # The first of these that a line holds is its separator.
_NOT_TEXT = "it is not text; check baud and framing"


class NoiseError(ValueError):
    """Says why a line cannot be trusted."""


def parse_line(line: bytes, feed: SerialFeed) -> Values:
    """Returns a telegram's values by name. Raises `NoiseError` if it cannot be trusted."""
    text = _text_of(line, feed)
    separator = wire_bytes(feed.separator).decode("latin-1") if feed.separator else None
    if feed.format == "json":
        given = _json(text)
    elif feed.format == "columns":
        given = _columns(text, separator)
    else:
        given = _pairs(text.strip(), separator, _coil_id_key(feed))
    # A port delivers a damaged character as NUL, so NUL is padding only around a value.
    if any(isinstance(value, str) and "\0" in value for value in given.values()):
        raise NoiseError(_NOT_TEXT)
    values = _wanted_values(given, feed)
    if not values or (feed.format == "columns" and len(values) < len(feed.fields)):
        raise NoiseError("it lacks the fields that the station file names")
    if feed.valid and not _is_valid(given, feed.valid):
        return dict.fromkeys(values, None)
    return values


def _wanted_values(given: Values, feed: SerialFeed) -> Values:
    """Returns the fields that the feed names. If it names none, all but the validity count."""
    if feed.fields:
        return {
            name: scaled(given[field.field.lower()], field)
            for name, field in feed.fields.items()
            if field.field.lower() in given
        }
    validity_field = feed.valid.field.lower() if feed.valid else None
    return {name: value for name, value in given.items() if name != validity_field}


def scaled(raw: Value | None, by: Scaled) -> Value | None:
    """Applies a scale and an offset. If there are any, text that is no number becomes None."""
    if raw is None or (by.scale == 1 and by.offset == 0):
        return raw
    number = as_number(raw)
    if number is None:
        return None
    return number * by.scale + by.offset


def plain_value(given: object) -> Value | None:
    """Converts a value from JSON or OPC UA to a reading, or to None if its type is not usable.

    A whole number becomes text, since a coil's id may be too long for a float.
    """
    if isinstance(given, bool):
        return float(given)
    if isinstance(given, int):
        return str(given)
    if isinstance(given, str):
        return given.strip(_PADDING)
    return given if isinstance(given, float) else None


def _text_of(line: bytes, feed: SerialFeed) -> str:
    line = line.strip(b" \r\n\0\x02\x03")
    if not feed.check_byte and re.search(rb"^.\x02|\x03.(\x02|$)", line, re.DOTALL):
        raise NoiseError("a check byte seems to follow each ETX; set check_byte")
    if feed.checksum:
        line = _checked(line.strip(), feed.checksum)
    text = line.decode("utf-8-sig", "replace")
    if not re.sub("[\t\0]", " ", text).isprintable() or "\ufffd" in text:
        raise NoiseError(_NOT_TEXT)
    return text


def _checked(line: bytes, kind: str) -> bytes:
    """Checks a line that ends in * and a hexadecimal checksum, and returns the text before it."""
    parts = re.fullmatch(rb"\$?(.*)\*([0-9A-Fa-f]{2,4})", line, re.DOTALL)
    if not parts:
        raise NoiseError("it does not end in * and a checksum")
    text, given_sum = parts.groups()
    if checksum(kind, text) != int(given_sum, 16):
        raise NoiseError("its checksum is wrong")
    return text


def _cells(text: str, separator: str | None) -> list[str]:
    """Splits a line. A comma is the last choice of separator, since it may mark decimals."""
    separator = separator or next((mark for mark in _SEPARATORS if mark in text), " ")
    cells = text.split(None if separator == " " else separator)
    return [cell.strip(f"{_PADDING}\t") for cell in cells]


def _coil_id_key(feed: SerialFeed) -> str:
    keys = (field.field for name, field in feed.fields.items() if reading_key(name) == COIL_ID)
    return next(keys, COIL_ID).lower()


def _pairs(text: str, separator: str | None, coil_id_key: str) -> Values:
    """Reads name=value or name:value pairs."""
    first_sign = re.search("[=:]", text)
    sign = first_sign[0] if first_sign else "="
    text = re.sub(f"[ \0]+{sign}", sign, text)
    # A space after the sign stays if the next name follows it, since the value is then empty.
    text = re.sub(rf"{sign} +(?! |[^\W\d][\w.-]*{sign})", sign, text)
    cells = _cells(text, separator) if text.count(sign) > 1 else [text.rstrip(",;")]
    values: Values = {}
    for cell in filter(None, cells):
        name, found_sign, value = cell.partition(sign)
        name = name.lower()
        value = value.strip(_PADDING)
        # Two lines that have run together show as a repeated name or a second sign.
        is_doubtful = "=" in value
        is_only_the_id = name == coil_id_key and not re.search(f"[{_SEPARATORS} ]", value)
        is_pair = found_sign and _NAME.fullmatch(name) and name not in values
        if not is_pair or (is_doubtful and not is_only_the_id):
            raise NoiseError("it is not name=value pairs")
        values[name] = None if is_doubtful else value
    return values


def _json(text: str) -> Values:
    try:
        given = json.loads(text, strict=False)  # This lets NUL padding stand in a string.
    except (ValueError, RecursionError):
        raise NoiseError("it is not JSON") from None
    if not isinstance(given, dict):
        raise NoiseError("it is not a JSON object")
    values: Values = {}
    for key, value in given.items():
        parts = value if isinstance(value, dict) else {"": value}
        for part, inner in parts.items():
            name = f"{key}.{part}".strip(".").lower()
            values[name] = plain_value(inner)
    return {name: value for name, value in values.items() if _NAME.fullmatch(name)}


def _columns(text: str, separator: str | None) -> Values:
    """Reads columns. A tab at either end is an empty column, unless another mark separates them."""
    inner = text.strip()
    if separator is None and "\t" not in inner and re.search(f"[{_SEPARATORS} ]", inner):
        text = inner
    return {str(column): cell for column, cell in enumerate(_cells(text, separator), 1)}


def _is_valid(given: Values, test: Validity) -> bool:
    value = given.get(test.field.lower())
    if value is None:
        return False
    number = as_number(value)
    if test.bits:
        if number is None or not number.is_integer():
            return False
        return (int(number) & test.bits) == test.bits
    wanted = str(test.equals).lower()
    if number is None:
        return str(value).lower() == wanted
    wanted = {"true": "1", "false": "0"}.get(wanted, wanted)
    return number == as_number(wanted)
