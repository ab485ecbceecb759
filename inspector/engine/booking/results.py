"""What goes into booking, and the frozen results that come out of it.

The alarms, the records, the live view and the throughput each read the same result.
"""

from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.defects import Defect
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings
from inspector.domain.frames import Stretch
from inspector.domain.messages.message import Message
from inspector.domain.models import ModelIdentity
from inspector.domain.seams import DefectChange
from inspector.engine.booking.throughput import Totals
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.link.messages import CloseUp, Mark, Preview, Slice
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
from inspector.vision.row_profile import RowProfile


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
    row_profile: RowProfile | None = None  # Of its new rows, if welds or pieces are looked for.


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
    """All that follows from one frame, one gap, one doubt, or one decision at a weld."""

    camera: int
    time: float
    origin: str = ""  # The frame's file, if it has one.
    error_m: float = 0.0  # The travel's `error_m` when the frame was positioned.
    camera_ends_m: tuple[float, ...] = ()  # How far each camera has now been booked.
    frame: BookedFrame | None = None
    empty_line: Slice | None = None  # A frame between two pieces, which is only shown.
    gaps: tuple[BookedGap, ...] = ()
    defects: tuple[BookedDefect, ...] = ()
    findings: tuple[PlacedFindings, ...] = ()
    late_areas: tuple[FrameRecord, ...] = ()  # Regions that have waited for a weld in vain.
    doubted_punches: tuple[Defect, ...] = ()  # A weld has too many holes, so these are marked too.
    health: CameraHealth | None = None  # None if no image was checked.
    faults: tuple[CameraFault, ...] = ()
    faulty_strip: tuple[FaultyStrip, ...] = ()
    sample: ReadingsSample | None = None
    totals: Totals | None = None  # What it adds to the throughput.


@dataclass(frozen=True)
class CoilEvents:
    """What has happened to coils, and has to be recorded or alarmed."""

    moves: tuple[MovedStrip, ...] = ()
    moved_defects: tuple[DefectRecord, ...] = ()
    results: tuple[CoilResult, ...] = ()  # Of coils that have finished, or are held afterwards.
    id_warnings: tuple[Message, ...] = ()
