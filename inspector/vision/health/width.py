"""Compares the strip's measured width with the width that the plant or the station file gives."""

from collections.abc import Mapping

from inspector.domain.faults import Fault
from inspector.domain.findings import ImageFault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.readings import Value, reading_key

STRIP_WIDTH = "strip_width"  # This is the name of the reading, in mm.
MAX_WIDTH_ERROR = 0.03  # This is a share of the expected width.
MIN_WIDTH_ERROR_MM = 10.0


def expected_width_mm(readings: Mapping[str, Value], setting_mm: float | None) -> float | None:
    """Returns the plant's reading if there is a usable one, and otherwise the station's setting."""
    for name, value in readings.items():
        if reading_key(name) == STRIP_WIDTH and isinstance(value, float | int) and value > 0:
            return float(value)
    return setting_mm


def width_tolerance_mm(expected_mm: float) -> float:
    return max(MAX_WIDTH_ERROR * expected_mm, MIN_WIDTH_ERROR_MM)


def judge_width(
    edges_mm: tuple[float, float], view_mm: tuple[float, float], expected_mm: float | None
) -> ImageFault | None:
    """Judges one side of the strip. Do not call it near a coil boundary.

    `edges_mm` is where that side's cameras see strip, and `view_mm` is all that they look at.
    A strip that is wider than the view has to fill the view.
    """
    left_mm, right_mm = edges_mm
    view_left_mm, view_right_mm = view_mm
    measured_mm = right_mm - left_mm
    if expected_mm is None or expected_mm <= 0 or measured_mm <= 0:
        return None
    tolerance_mm = width_tolerance_mm(expected_mm)
    visible_mm = min(expected_mm, view_right_mm - view_left_mm)
    if measured_mm < visible_mm - tolerance_mm:
        code = Code.STRIP_TOO_NARROW
    elif measured_mm > expected_mm + tolerance_mm:
        code = Code.STRIP_TOO_WIDE
    else:
        return None
    detail = Message.of(code, measured_mm=measured_mm, expected_mm=expected_mm)
    return ImageFault(Fault.WRONG_WIDTH, detail)
