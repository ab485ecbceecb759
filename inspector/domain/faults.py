"""What can go wrong with the station itself. Each is an alarm, and some are also a gap."""

from enum import Enum

from inspector.domain.alarms import Priority


class Fault(Enum):
    """A fault, with the title and the default priority of its alarm."""

    CAMERA_LOST = "Camera lost", "high"
    FRAMES_LOST = "Frames lost", "medium"
    UNREADABLE = "Frame unreadable", "medium"
    NO_STRIP = "No strip in view", "high"
    SATURATED = "Picture saturated", "high"
    FROZEN = "Picture frozen", "high"
    OUT_OF_FOCUS = "Picture out of focus", "high"
    BAD_LIGHT = "Lighting failed", "high"
    WRONG_WIDTH = "Strip width wrong", "high"
    SPEED_DOUBTED = "Speed signal doubted", "high"
    CAMERAS_APART = "Cameras do not meet", "high"
    INSPECTION_FAILED = "Inspection failed", "high"
    RESTARTED = "Engine restarted", "medium"
    TORN = "Strip torn or ended", "high"
    # Those above are about a place on the strip, and those below are not.
    REJECTS_LOST = "Rejects not marked", "high"
    COIL_ID_DOUBTED = "Coil id doubted", "medium"
    CAMERA_DECLINING = "Camera getting worse", "low"
    FEED_LOST = "Feed lost", "medium"
    BAD_READING = "Reading bad", "low"
    OUTPUT_LOST = "Output lost", "high"
    SERVER_DOWN = "OPC UA server down", "medium"
    PICTURES_SHED = "Pictures not saved", "low"
    DISK_LOW = "Disk space low", "medium"
    CANNOT_SAVE = "Cannot save", "medium"
    STATE_LOST = "Earlier alarms lost", "medium"
    CLOCK = "Clock changed", "low"

    def __init__(self, title: str, priority: Priority) -> None:
        self.title = title
        self.priority = priority

    @property
    def code(self) -> str:
        """What a station file calls it."""
        return self.name.lower()


FAULT_NAMES = tuple(fault.code for fault in Fault)
PLACELESS_FAULT_NAMES = FAULT_NAMES[FAULT_NAMES.index("rejects_lost") :]
