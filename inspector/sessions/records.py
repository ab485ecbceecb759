"""The records that the engine gives to the recorder, in the order in which things happened."""

from dataclasses import dataclass

from inspector.domain.alarms import AlarmEvent
from inspector.domain.coils import Coil, Judgement
from inspector.domain.defects import Defect
from inspector.domain.findings import Findings
from inspector.domain.frames import Stretch
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message, text_of
from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Readings
from inspector.domain.pixels import Pixels
from inspector.domain.readings import Reading
from inspector.link.messages import Activity, Preview

SAMPLES_PER_SEGMENT = 5
CAMERA_VALUE_PREFIX = "camera "  # It starts the name of each sample of a camera's health.


@dataclass(frozen=True)
class NewSession:
    name: str
    time: float
    model: ModelIdentity
    provider: str


@dataclass(frozen=True, eq=False)
class KeptFrame:
    """An image with the readings that the model was given, so that it can be inspected again."""

    image: Pixels
    file: bytes
    readings: Readings

    @property
    def size_bytes(self) -> int:
        return self.image.nbytes + len(self.file)


@dataclass(frozen=True, eq=False)
class FrameRecord:
    time: float
    camera: int
    number: int
    coil_key: int
    stretch: Stretch
    findings: Findings
    defect_ids: tuple[int, ...]  # There is one for each region.
    edge_mm: float
    origin: str
    model: ModelIdentity
    kept: KeptFrame | None = None


@dataclass(frozen=True, eq=False)
class LateArea:
    """The regions of `frame` did not count when it was recorded, and now do. No weld has come."""

    frame: FrameRecord


@dataclass(frozen=True, eq=False)
class PrecedingFrameImage:
    """The image of an earlier frame, which has turned out to lie just before a defect."""

    camera: int
    run_m: float
    kept: KeptFrame


@dataclass(frozen=True)
class Gap:
    time: float
    camera: int
    coil_key: int
    position_m: float
    run_m: float
    length_m: float
    cause: Code


@dataclass(frozen=True)
class DefectRecord:
    """The latest state of a defect. It replaces any with its id or with one in `absorbed`."""

    time: float
    defect: Defect
    absorbed: tuple[int, ...] = ()
    preview: Preview | None = None
    outlines: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class CoilResult:
    coil: Coil
    judgement: Judgement


@dataclass(frozen=True)
class MovedStrip:
    """The frames and gaps of the coil `source`, from `from_run_m` on, belong to `target`."""

    source: int
    target: int
    from_run_m: float
    target_start_m: float
    removes_source: bool = False  # There never was such a coil.


@dataclass(frozen=True)
class ReadingsSample:
    """The readings that acted on one place on a coil, for control charts."""

    coil_key: int
    segment: int
    slot: int
    values: dict[str, float]


@dataclass(frozen=True)
class StatusSample:
    """The figures on screen, once a second."""

    time: float
    activity: Activity
    coil: Coil | None
    area_percent: float | None
    has_gap: bool
    speed_m_per_min: float | None
    frames_per_s: float | None


@dataclass(frozen=True)
class ActionRecord:
    """`who` is empty for the station itself."""

    time: float
    who: str
    action_message: Message
    detail_message: Message | None = None

    @property
    def action(self) -> str:
        return self.action_message.text

    @property
    def detail(self) -> str:
        return text_of(self.detail_message)


Record = (
    NewSession
    | FrameRecord
    | LateArea
    | PrecedingFrameImage
    | Gap
    | DefectRecord
    | CoilResult
    | MovedStrip
    | ReadingsSample
    | StatusSample
    | ActionRecord
    | Reading
    | AlarmEvent
)
