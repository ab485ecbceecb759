"""From a serial device's bytes to named values. No I/O."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from operator import xor

from inspector.config.plant import Scaled, SerialFeed, Validity, wire_bytes
from inspector.domain.readings import Value, as_number

MAX_LINE_BYTES = 4096
Values = dict[str, Value | None]  # None is a value that came, and is bad.
_NAME = re.compile(r"[^\W\d][\w .-]{0,63}")


class NoiseError(ValueError):
    """Says why a line cannot be trusted."""


class LineSplitter:
    """Without a terminator, CR, LF or both end a line."""

    def __init__(self, terminator: str | None) -> None:
        self._end = re.compile(re.escape(wire_bytes(terminator)) if terminator else rb"[\r\n]")
        self._rest = b""
        self._spoilt = False

    def distrust(self) -> None:
        """The line that is under way began before anyone listened."""
        self._spoilt = True

    def split(self, data: bytes) -> Iterator[bytes | None]:
        """None stands for a line that was cut, or is too long."""
        *lines, self._rest = self._end.split(self._rest + data)
        for line in lines:
            spoilt, self._spoilt = self._spoilt or len(line) > MAX_LINE_BYTES, False
            if spoilt or line.strip():
                yield None if spoilt else line
        if len(self._rest) > MAX_LINE_BYTES + 256:
            self._rest, self._spoilt = self._rest[-256:], True


def parse_line(line: bytes, feed: SerialFeed) -> Values:
    line = line.strip(b" \t\r\n\x02\x03")
    if feed.checksum:
        line = _checked(line, feed.checksum)
    text = line.decode("utf-8-sig", "replace")
    if not text.replace("\t", " ").isprintable() or "\ufffd" in text:
        raise NoiseError("it is not text; check baud and framing")
    separator = feed.separator and wire_bytes(feed.separator).decode("latin-1")
    given = _FORMATS[feed.format](text, separator)
    valid = feed.valid is None or _is_valid(given, feed.valid)
    if feed.fields:
        values = {
            name: scaled(given[field.field.lower()], field)
            for name, field in feed.fields.items()
            if field.field.lower() in given
        }
    else:
        values = {k: v for k, v in given.items() if not feed.valid or k != feed.valid.field.lower()}
    if not values or (feed.format == "columns" and len(values) < len(feed.fields)):
        raise NoiseError("it lacks the fields that the station file names")
    return values if valid else dict.fromkeys(values)


def scaled(raw: Value | None, by: Scaled) -> Value | None:
    if raw is None or (by.scale, by.offset) == (1, 0):
        return raw
    return None if (number := as_number(raw)) is None else number * by.scale + by.offset


def plain_value(given: object) -> Value | None:
    """Whole numbers stay as they are spelt, since a coil's id may be too long for a float."""
    if isinstance(given, bool):
        return float(given)
    if isinstance(given, int):
        return str(given)
    return given if isinstance(given, float | str) else None


def checksum(kind: str, data: bytes) -> int:
    if kind == "xor":
        return reduce(xor, data, 0)
    if kind == "sum":
        return sum(data) % 256
    crc = 0xFFFF  # Modbus's CRC.
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc >> 1) ^ (0xA001 if crc & 1 else 0)
    return crc


def _checked(line: bytes, kind: str) -> bytes:
    if not (parts := re.fullmatch(rb"\$?(.*)\*([0-9A-Fa-f]{2,4})", line, re.DOTALL)):
        raise NoiseError("it does not end in * and a checksum")
    if checksum(kind, parts[1]) != int(parts[2], 16):
        raise NoiseError("its checksum is wrong")
    return parts[1]


def _cells(text: str, separator: str | None) -> list[str]:
    """A comma parts cells only where nothing else does, since it may mark decimals."""
    separator = separator or next((mark for mark in ";\t|," if mark in text), " ")
    return [cell.strip() for cell in text.split(None if separator == " " else separator)]


def _pairs(text: str, separator: str | None) -> Values:
    values: Values = {}
    text = re.sub(r" *([=:]) *" if "=" not in text else r" *(=) *", r"\1", text)
    for cell in filter(
        None, _cells(text, separator) if _has_several(text) else [text.rstrip(",;")]
    ):
        name, equals, value = cell.partition("=" if "=" in text else ":")
        # Two lines that have run together show as a repeated name or a second sign.
        if not equals or not _NAME.fullmatch(name) or name.lower() in values or "=" in value:
            raise NoiseError("it is not name=value pairs")
        values[name.lower()] = value
    return values


def _has_several(text: str) -> bool:
    return text.count("=" if "=" in text else ":") > 1


def _json(text: str, _: str | None) -> Values:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        raise NoiseError("it is not JSON") from None
    if not isinstance(given, dict):
        raise NoiseError("it is not a JSON object")
    values: Values = {}
    for key, value in given.items():
        inner = value.items() if isinstance(value, dict) else [("", value)]
        values |= {f"{key}.{part}".strip(".").lower(): plain_value(v) for part, v in inner}
    return {name: value for name, value in values.items() if _NAME.fullmatch(name)}


def _columns(text: str, separator: str | None) -> Values:
    return {str(column): cell for column, cell in enumerate(_cells(text, separator), 1)}


def _is_valid(given: Values, test: Validity) -> bool:
    if (value := given.get(test.field.lower())) is None:
        return False
    number = as_number(value)
    if test.bits:
        return number is not None and number.is_integer() and int(number) & test.bits == test.bits
    wanted = str(test.equals).lower()
    wanted = {"true": "1", "false": "0"}.get(wanted, wanted) if number is not None else wanted
    return str(value).lower() == wanted if number is None else number == as_number(wanted)


_FORMATS = {"key_value": _pairs, "json": _json, "columns": _columns}
