"""The link's messages. The window asks, and the engine answers with all that is new to it."""

from dataclasses import dataclass, field
from enum import Enum

import numpy as np

from inspector.domain.alarms import Alarm
from inspector.domain.coils import Coil, Judgement
from inspector.domain.defects import Defect
from inspector.domain.frames import Stretch, View
from inspector.domain.models import ModelIdentity
from inspector.domain.pixels import Pixels
from inspector.domain.readings import ReadingQuality, Value
from inspector.link.commands import Command
from inspector.link.snapshots import Snapshot, SnapshotRequest

MAX_REQUEST_BYTES = 64 * 1024
_STUCK_S = 3.0


@dataclass(frozen=True)
class Request:
    """`cursor` is the last update's, and counts only if `run_id` is still the engine's."""

    run_id: str = ""
    cursor: int = 0
    status_only: bool = False
    who: str = ""
    commands: tuple[Command, ...] = ()
    stop: bool = False
    snapshot: SnapshotRequest | None = None


@dataclass(frozen=True)
class Preview:
    """Holds a reduced grey copy of `width` by `height` camera pixels. `data` may be empty."""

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
    """Holds a region's outlines, each as int32 pairs of x and y in its image's camera pixels."""

    defect_id: int
    type: str
    severity: int
    outlines: tuple[bytes, ...]


@dataclass(frozen=True)
class Slice:
    """Holds one camera's frame. With no preview it is a gap, and `note` gives the reason."""

    camera: int
    stretch: Stretch
    preview: Preview | None
    marks: tuple[Mark, ...] = ()
    edge_mm: float = 0.0  # Where the strip's left edge lies across the line.
    note: str = ""

    @property
    def size_bytes(self) -> int:
        return len(self.preview.data) if self.preview else 0


@dataclass(frozen=True)
class CloseUp:
    """Holds a defect's latest state. It replaces any with its id or with one in `absorbed`."""

    defect: Defect
    preview: Preview
    mark: Mark
    absorbed: tuple[int, ...] = ()


@dataclass(frozen=True)
class TrendPoint:
    """Covers about a second. `area_percent` is None if no strip was inspected in it."""

    time: float
    area_percent: float | None
    coil_area_percent: float | None
    has_gap: bool
    values: dict[str, float] = field(default_factory=dict)  # The usable readings.


@dataclass(frozen=True)
class StationInfo:
    """Holds the facts that change only with the model or with a camera's controls."""

    run_id: str
    station: str
    settings_digest: str
    simulated: bool
    cameras: tuple[View, ...]
    model: ModelIdentity
    critical_types: tuple[str, ...]
    provider: str
    no_gpu_reason: str
    grades: dict[str, float]
    notices: tuple[str, ...] = ()


class Activity(Enum):
    STARTING = "starting"
    INSPECTING = "inspecting"
    STOPPED = "stopped"  # The line is not moving.
    BLIND = "blind"  # Strip goes by, and a camera's part of it is not being inspected.
    FINISHED = "finished"


@dataclass(frozen=True)
class ShownReading:
    """`trained` is the model's range, given only for a usable value that lies outside it."""

    name: str
    value: Value | None
    unit: str
    quality: ReadingQuality
    age_s: float | None
    source: str = ""
    trained: str = ""
    refused: int = 0
    choices: tuple[str, ...] = ()
    upstream: bool = False  # No usable value has reached the camera yet.


@dataclass(frozen=True)
class DeviceState:
    address: str
    fault: str
    messages: int
    noise: int


@dataclass(frozen=True)
class Status:
    activity: Activity
    time: float
    stalled_s: float  # How long the inspection loop has stood still.
    session: str
    coil: Coil | None
    judgement: Judgement | None  # Of the coil, were it to end now.
    speed_m_per_min: float | None
    frames_per_s: float | None
    alarms: tuple[Alarm, ...]
    readings: tuple[ShownReading, ...] = ()
    devices: tuple[DeviceState, ...] = ()

    @property
    def is_stuck(self) -> bool:
        return self.stalled_s >= _STUCK_S


@dataclass(frozen=True)
class Answer:
    """The result of a command that has ended. `refusal` is empty if it was carried out."""

    command_id: str
    refusal: str = ""


@dataclass(frozen=True)
class Update:
    info: StationInfo
    status: Status
    cursor: int
    slices: tuple[Slice, ...] = ()
    close_ups: tuple[CloseUp, ...] = ()
    trend: tuple[TrendPoint, ...] = ()
    answers: tuple[Answer, ...] = ()  # A command that is still running has no answer yet.
    snapshot: Snapshot | None = None

    @property
    def refusals(self) -> tuple[str, ...]:
        return tuple(answer.refusal for answer in self.answers if answer.refusal)
