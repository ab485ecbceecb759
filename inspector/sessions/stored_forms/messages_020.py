"""Finds the codes of the English sentences that version 0.2.0 stored."""

import re
from functools import lru_cache

from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message

_FIXED_TEXTS = {
    "Camera lost": Code.CAMERA_LOST,
    "Frames lost": Code.FRAMES_LOST,
    "Frame unreadable": Code.UNREADABLE,
    "No strip in view": Code.NO_STRIP,
    "Picture saturated": Code.SATURATED,
    "Picture frozen": Code.FROZEN,
    "Speed signal doubted": Code.SPEED_DOUBTED,
    "Cameras do not meet": Code.CAMERAS_APART,
    "Inspection failed": Code.INSPECTION_FAILED,
    "Engine restarted": Code.RESTARTED,
    "Strip torn or ended": Code.TORN,
    "Rejects not marked": Code.REJECTS_LOST,
    "Feed lost": Code.FEED_LOST,
    "Reading bad": Code.BAD_READING,
    "Output lost": Code.OUTPUT_LOST,
    "OPC UA server down": Code.SERVER_DOWN,
    "Pictures not saved": Code.PICTURES_SHED,
    "Cannot save": Code.CANNOT_SAVE,
    "Earlier alarms lost": Code.STATE_LOST,
    "Clock changed": Code.CLOCK,
    "Not at this camera during the run": Code.NOT_AT_CAMERA,
    "Not recorded": Code.NOT_RECORDED,
    "Its head or tail passed while the station was off": Code.PARTLY_SEEN,
    "Its end has not been seen": Code.END_NOT_SEEN,
    "The coil changed while its feed was lost, so the place of the change is a guess": (
        Code.CHANGE_WHILE_FEED_LOST
    ),
    "Entered by hand": Code.ENTERED_BY_HAND,
    "Model changed": Code.MODEL_CHANGED,
    "Wrong PIN": Code.WRONG_PIN,
    "Settings changed": Code.SETTINGS_CHANGED,
    "Settings saved": Code.SETTINGS_SAVED,
    "Took over": Code.TOOK_OVER,
    "Verdict overridden": Code.VERDICT_OVERRIDDEN,
    "Limits frozen": Code.LIMITS_FROZEN,
    "Pinned": Code.PINNED,
    "Unpinned": Code.UNPINNED,
    "Retention": Code.RETENTION,
}
_NUMBER = r"\d+(?:\.\d+)?"
_REASONS = {
    Code.AREA_OVER_LIMIT: (
        rf"Defect area (?P<area_percent>{_NUMBER})% is over (?P<limit_percent>{_NUMBER})%"
    ),
    Code.RULE_EXCEEDED: r"(?P<rule>.+): (?P<count>\d+), with (?P<allowed>\d+) allowed",
    Code.CRITICAL_DEFECTS: r"(?P<count>\d+) critical defects?",
    Code.LOW_COVERAGE: (
        rf"Only (?P<coverage_percent>{_NUMBER})% inspected, "
        rf"and (?P<needed_percent>{_NUMBER})% is needed"
    ),
}


@lru_cache(maxsize=1000)
def message_of_020_text(text: str) -> Message:
    """Gives titles, causes, reasons and actions their codes. Details stay as they were written."""
    if text in _FIXED_TEXTS:
        return Message(_FIXED_TEXTS[text])
    for code, pattern in _REASONS.items():
        if match := re.fullmatch(pattern, text):
            values = {name: _value_of(name, part) for name, part in match.groupdict().items()}
            return Message.of(code, **values)
    return Message.of_text(text)


def _value_of(name: str, text: str) -> str | float:
    if name == "rule":
        return text
    return float(text) if name.endswith("_percent") else int(text)
