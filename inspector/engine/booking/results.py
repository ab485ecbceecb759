"""What goes into booking, and the frozen results that come out of it.

The alarms, the records, the live view and the throughput each read the same result.
"""

from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.faults import Fault
from inspector.domain.findings import Findings
from inspector.domain.frames import Stretch
from inspector.domain.messages.message import Message
from inspector.domain.models import ModelIdentity
from inspector.domain.seams import DefectChange
from inspector.engine.booking.throughput import Totals
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.link.messages import CloseUp, Mark, Preview
from inspector.sessions.records import (
    CoilResult,
    DefectRecord,
    FrameRecord,
    Gap,
    KeptFrame,
    MovedStrip,
    ReadingsSample,
)
from inspector.vision.health.monitor import CameraHealth


@dataclass(frozen=True, eq=False)
class InspectedFrame:
    """A frame with its findings and its preview, or with the fault that makes it a gap."""

    positioned: PositionedFrame
    model: ModelIdentity
    findings: Findings | None = None
    preview: Preview | None = None
    fault: Fault | None = None
    detail: Message | None = None
    busy_s: float = 0.0


class BookedFrame(NamedTuple):
    """The rows of a frame that count as inspected strip."""

    record: FrameRecord
    image: KeptFrame
    preview: Preview | None
    marks: tuple[Mark, ...]


class BookedGap(NamedTuple):
    """One coil's part of a gap."""

    record: Gap
    stretch: Stretch


class BookedDefect(NamedTuple):
    """A defect that the frame has begun or enlarged."""

    change: DefectChange
    close_up: CloseUp
    coil_id: str


class PlacedFindings(NamedTuple):
    """Findings whose first row lies at the run `start_m`."""

    findings: Findings
    start_m: float


class CameraFault(NamedTuple):
    """A fault that needs an alarm."""

    fault: Fault
    detail: Message


class FaultyStrip(NamedTuple):
    """Strip that a fault has left uninspected or in doubt. A marker may have to mark it."""

    fault: Fault
    start_m: float
    end_m: float


@dataclass(frozen=True, eq=False)
class Booking:
    """All that follows from one frame, one gap, or one doubt about a camera's positions."""

    camera: int
    time: float
    origin: str  # The frame's file, if it has one.
    error_m: float  # The travel's `error_m` when the frame was positioned.
    camera_ends_m: tuple[float, ...]  # How far each camera has now been booked.
    frame: BookedFrame | None
    gaps: tuple[BookedGap, ...]
    defects: tuple[BookedDefect, ...]
    findings: tuple[PlacedFindings, ...]
    health: CameraHealth | None  # None if no image was checked.
    faults: tuple[CameraFault, ...]
    faulty_strip: tuple[FaultyStrip, ...]
    sample: ReadingsSample | None
    totals: Totals | None  # What it adds to the throughput.


@dataclass(frozen=True)
class CoilEvents:
    """What has happened to coils, and has to be recorded or alarmed."""

    moves: tuple[MovedStrip, ...] = ()
    moved_defects: tuple[DefectRecord, ...] = ()
    results: tuple[CoilResult, ...] = ()  # Of coils that have finished, or are held afterwards.
    id_warnings: tuple[Message, ...] = ()
