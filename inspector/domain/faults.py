"""What can go wrong with the station itself. Each is an alarm, and some are also a gap."""

from enum import Enum

from inspector.domain.alarms import Priority
from inspector.domain.messages.codes import Code


class Fault(Enum):
    """A fault, with the default priority of its alarm. A station file names it by its code."""

    CAMERA_LOST = Code.CAMERA_LOST, "high"
    FRAMES_LOST = Code.FRAMES_LOST, "medium"
    UNREADABLE = Code.UNREADABLE, "medium"
    NO_STRIP = Code.NO_STRIP, "high"
    SATURATED = Code.SATURATED, "high"
    FROZEN = Code.FROZEN, "high"
    OUT_OF_FOCUS = Code.OUT_OF_FOCUS, "high"
    BAD_LIGHT = Code.BAD_LIGHT, "high"
    WRONG_WIDTH = Code.WRONG_WIDTH, "high"
    SPEED_DOUBTED = Code.SPEED_DOUBTED, "high"
    CAMERAS_APART = Code.CAMERAS_APART, "high"
    INSPECTION_FAILED = Code.INSPECTION_FAILED, "high"
    RESTARTED = Code.RESTARTED, "medium"
    TORN = Code.TORN, "high"
    # Those above are about a place on the strip, and those below are not.
    REJECTS_LOST = Code.REJECTS_LOST, "high"
    COIL_ID_DOUBTED = Code.COIL_ID_DOUBTED, "medium"
    WELD_DOUBTED = Code.WELD_DOUBTED, "low"
    CAMERA_DECLINING = Code.CAMERA_DECLINING, "low"
    CAMERA_DIRTY = Code.CAMERA_DIRTY, "low"
    FEED_LOST = Code.FEED_LOST, "medium"
    BAD_READING = Code.BAD_READING, "low"
    OUTPUT_LOST = Code.OUTPUT_LOST, "high"
    SERVER_DOWN = Code.SERVER_DOWN, "medium"
    PICTURES_SHED = Code.PICTURES_SHED, "low"
    DISK_LOW = Code.DISK_LOW, "medium"
    CANNOT_SAVE = Code.CANNOT_SAVE, "medium"
    STATE_LOST = Code.STATE_LOST, "medium"
    CLOCK = Code.CLOCK, "low"

    def __init__(self, code: Code, priority: Priority) -> None:
        self.code = code
        self.priority = priority


FAULT_NAMES = tuple(fault.code.value for fault in Fault)
PLACELESS_FAULT_NAMES = FAULT_NAMES[FAULT_NAMES.index("rejects_lost") :]
