"""A reading is a value, a time and a quality. Only a usable one reaches the model."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter

Value = float | str
LINE_SPEED = "line_speed"
LINE_POSITION = "line_position"
COIL_ID = "coil_id"
WELD = "weld"
PIECE_LENGTH = "piece_length"
UNITS = {LINE_SPEED: "m/min", LINE_POSITION: "m"}
MAX_TEXT = 64
_DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,})|\d{4,},\d+)")  # 1,500 is unclear.


class ReadingQuality(StrEnum):
    GOOD = "good"
    MANUAL = "manual"
    STALE = "stale"
    BAD = "bad"
    OUT_OF_RANGE = "out_of_range"
    MISSING = "missing"

    @property
    def usable(self) -> bool:
        return self in (ReadingQuality.GOOD, ReadingQuality.MANUAL)


@dataclass(frozen=True)
class Reading:
    """One value. `time` is seconds since the epoch. `source` is a feed or a person."""

    name: str
    value: Value | None
    time: float
    quality: ReadingQuality
    source: str = ""


@dataclass(frozen=True)
class Channel:
    """What is known of a named value before any arrives. `trained` is the model's view of it."""

    name: str
    unit: str = ""
    is_text: bool | None = None  # With None, it takes text until it has been a number.
    low: float = -math.inf
    high: float = math.inf
    upstream_m: float = 0.0
    trained: Parameter | None = None

    def judge(self, raw: Value | None) -> tuple[Value | None, ReadingQuality]:
        """Returns the value that a device or a person means, and its quality."""
        if raw is None:
            return None, ReadingQuality.BAD
        number = None if self.is_text else as_number(raw)
        if number is None:
            return self._judge_text(f"{raw:.15g}" if isinstance(raw, float) else raw.strip())
        if not math.isfinite(number):
            return None, ReadingQuality.BAD
        if self.low <= number <= self.high:
            return number, ReadingQuality.GOOD
        return number, ReadingQuality.OUT_OF_RANGE

    def _judge_text(self, text: str) -> tuple[Value | None, ReadingQuality]:
        unfit = not text.isprintable() or not 0 < len(text) <= MAX_TEXT or text.lower() == "nan"
        if self.is_text is False or unfit:
            return None, ReadingQuality.BAD
        if self.trained:
            try:
                return self.trained.choices[int(self.trained.encode(text))], ReadingQuality.GOOD
            except InspectorError:
                return text, ReadingQuality.OUT_OF_RANGE
        return text, ReadingQuality.GOOD


def reading_key(name: str) -> str:
    """Returns the form in which the names of readings are compared. Letter case does not count."""
    return name.lower()


def as_number(raw: Value) -> float | None:
    if isinstance(raw, str) and _DECIMAL_COMMA.fullmatch(raw.strip()):
        raw = raw.replace(",", ".")
    try:
        return float(raw)
    except ValueError:
        return None


def format_value(value: Value | None) -> str:
    """Formats a value with four figures. A plant's large numbers get no exponent."""
    if isinstance(value, float | int):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
    return value or ""
