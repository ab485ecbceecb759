"""What crosses the link. The window asks, and the engine answers with all that is new to it."""

from dataclasses import dataclass
from enum import Enum

import numpy as np

from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.frames import Scale, Stretch
from inspector.domain.pixels import Pixels


@dataclass(frozen=True)
class Request:
    """`cursor` is the last update's, and counts only if `run_id` is still the engine's."""

    run_id: str = ""
    cursor: int = 0
    status_only: bool = False
    acknowledge: tuple[tuple[str, int], ...] = ()  # Each alarm's key and total.
    stop: bool = False


@dataclass(frozen=True)
class Picture:
    """Grey bytes that stand for `width` by `height` camera pixels, and may be fewer than those."""

    rows: int
    columns: int
    data: bytes
    width: int
    height: int

    @property
    def pixels(self) -> Pixels:
        return np.frombuffer(self.data, np.uint8).reshape(self.rows, self.columns)


@dataclass(frozen=True)
class Mark:
    """A region's outlines, each as int32 pairs of x and y in its picture's camera pixels."""

    defect_id: int
    type: str
    severity: int
    outlines: tuple[bytes, ...]


@dataclass(frozen=True)
class Slice:
    """A frame, or with no picture a gap, for which `note` gives the reason."""

    stretch: Stretch
    picture: Picture | None
    marks: tuple[Mark, ...] = ()
    strip_left_px: int = 0
    note: str = ""

    @property
    def size_bytes(self) -> int:
        return len(self.picture.data) if self.picture else 0


@dataclass(frozen=True)
class CloseUp:
    """A defect as it now stands. It replaces any with its id or with one in `absorbed`."""

    defect: Defect
    run_m: float
    picture: Picture
    mark: Mark
    absorbed: tuple[int, ...] = ()


@dataclass(frozen=True)
class TrendPoint:
    """About a second of strip. `area_percent` is None if none of it was inspected."""

    uptime_s: float
    area_percent: float | None
    coil_area_percent: float | None
    has_gap: bool


@dataclass(frozen=True)
class Setup:
    """What holds for as long as this engine runs."""

    run_id: str
    station: str
    settings_digest: str
    source: str
    simulated: bool
    scale: Scale
    model: str
    types: tuple[str, ...]
    critical_types: tuple[str, ...]
    provider: str
    no_gpu_reason: str
    grades: dict[str, float]
    notices: tuple[str, ...] = ()


class Activity(Enum):
    STARTING = "starting"
    INSPECTING = "inspecting"
    BLIND = "blind"  # Frames are due, and none is being inspected.
    FINISHED = "finished"


@dataclass(frozen=True)
class Status:
    activity: Activity
    uptime_s: float
    stalled_s: float  # Since the inspection loop last came round.
    coil: Coil | None
    grade: str
    speed_m_per_min: float | None
    frames_per_s: float | None
    alarms: tuple[Alarm, ...]


@dataclass(frozen=True)
class Update:
    setup: Setup
    status: Status
    cursor: int
    slices: tuple[Slice, ...] = ()
    close_ups: tuple[CloseUp, ...] = ()
    trend: tuple[TrendPoint, ...] = ()
