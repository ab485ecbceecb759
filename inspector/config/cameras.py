"""Defines the station file's `cameras`."""

from typing import Annotated, Literal, Self, assert_never

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveInt, model_validator

from inspector.config.flat_field import FlatFieldFile
from inspector.config.loading import RelativePath, Settings, typed_by_spelling, written_as
from inspector.config.secrets import SecretUrl, without_secrets
from inspector.domain.controls import ControlName, ControlValue
from inspector.domain.frames import Scale, Side, View

MAX_IGNORED_LANES = 8
MAX_IGNORED_MM = 250
MAX_IGNORED_SHARE = 0.1  # Of the image's columns, which only the first frame shows.

FrameRate = Annotated[float, Field(ge=0.1, le=10_000)]
Millimetres = Annotated[float, Field(ge=0.001, le=100)]
FeatureValue = Annotated[bool | int | float | str, BeforeValidator(typed_by_spelling)]
Features = dict[str, FeatureValue]  # These GenICam features are set in the order given.
StreamUrl = Annotated[SecretUrl, written_as("(rtsps?|https?)://.+", "rtsp://HOST/PATH")]


class SimulatorSource(Settings):
    kind: Literal["simulator"]
    seed: int = Field(1, ge=0)
    width_px: int = Field(1600, ge=512, le=8192)
    coil_length_m: float = Field(400, ge=10, le=100_000)
    defect_rate: float = Field(1.0, ge=0, le=100)
    columns: tuple[NonNegativeInt, PositiveInt] | None = None  # The camera sees only these.
    damaged_roll_mm: float | None = Field(None, ge=50, le=5000)
    causes: tuple[str, ...] | None = None  # Only these parameters act on defects.
    welds: bool = False


class FolderSource(Settings):
    kind: Literal["folder"]
    path: RelativePath
    fps: FrameRate | None = None
    loop: bool = False
    bits: int | None = Field(None, ge=8, le=16)  # 16-bit files use this many. None means guess.


class VideoSource(Settings):
    kind: Literal["video"]
    path: RelativePath
    fps: FrameRate | None = None
    loop: bool = False


class RtspSource(Settings):
    kind: Literal["rtsp"]
    url: StreamUrl = Field(repr=False)


class UsbSource(Settings):
    kind: Literal["usb"]
    device: NonNegativeInt | Annotated[str, Field(pattern="^/dev/")] = 0
    size_px: tuple[PositiveInt, PositiveInt] | None = None
    fps: FrameRate | None = None
    bits: int = Field(8, ge=8, le=16)


class PylonSource(Settings):
    kind: Literal["pylon"]
    transport: Literal["gige", "usb", "cxp", "emulator"]  # Only this one is searched.
    serial: str | None = None
    features: Features = {}


class GenicamSource(Settings):
    kind: Literal["genicam"]
    producer: RelativePath
    serial: str | None = None
    features: Features = {}


FileSource = FolderSource | VideoSource
DeviceSource = RtspSource | UsbSource | PylonSource | GenicamSource


class Resolution(Settings):
    across: Millimetres = 0.5
    along: Millimetres = 0.5


class Offset(Settings):
    """Places a camera. `across` is where its first column lies, and `along` is downstream."""

    across: float = Field(0.0, ge=0, le=20_000)
    along: float = Field(0.0, ge=0, le=100_000)


class Controls(Settings):
    """Holds a camera's controls, in its own units. One that is None is left as it is."""

    exposure: float | None = None
    gain: float | None = None
    trigger: str | None = None

    @property
    def given(self) -> dict[ControlName, ControlValue]:
        values: dict[ControlName, ControlValue | None] = {
            "trigger": self.trigger,  # It comes first, since it can change the exposure's limits.
            "exposure": self.exposure,
            "gain": self.gain,
        }
        return {name: value for name, value in values.items() if value is not None}


class Camera(Settings):
    name: str = Field("top", min_length=1, max_length=40)
    side: Side = "top"
    source: SimulatorSource | FileSource | DeviceSource = Field(discriminator="kind")
    mm_per_px: Resolution = Resolution()
    offset_mm: Offset = Offset()
    scan: Literal["line", "area"] | None = None
    rotate: Literal[0, 90, 180, 270] = 0
    mirror: bool = False
    controls: Controls = Controls()
    backlit: bool | None = None  # With None, a bright background beyond an edge decides.
    # These two count the columns of the upright image.
    flat_field: FlatFieldFile | None = None
    ignore_columns: tuple[tuple[NonNegativeInt, PositiveInt], ...] = Field(
        (), max_length=MAX_IGNORED_LANES
    )

    @model_validator(mode="after")
    def _flat_field_fits_the_mounting(self) -> Self:
        learnt = self.flat_field.content if self.flat_field else self
        if (learnt.rotate, learnt.mirror) != (self.rotate, self.mirror):
            raise ValueError("flat_field was learnt with another rotate or mirror; learn it again")
        return self

    @model_validator(mode="after")
    def _ignored_lanes_are_apart_and_narrow(self) -> Self:
        borders = [column for lane in self.ignore_columns for column in lane]
        if borders != sorted(set(borders)):
            raise ValueError(
                "ignore_columns: write each lane as [first, after last], from left to right; "
                "join lanes that touch"
            )
        ignored_px = sum(stop - first for first, stop in self.ignore_columns)
        ignored_mm = ignored_px * self.mm_per_px.across
        if ignored_mm > MAX_IGNORED_MM:
            raise ValueError(
                f"ignore_columns: these lanes are {ignored_mm:.0f} mm wide; "
                f"ignore at most {MAX_IGNORED_MM} mm"
            )
        return self

    @property
    def view(self) -> View:
        scale = Scale(self.mm_per_px.across, self.mm_per_px.along)
        return View(
            self.name, self.side, scale, self.offset_mm.across, self.ignore_columns, self.backlit
        )

    @property
    def is_area_scan(self) -> bool:
        if self.scan:
            return self.scan == "area"
        return isinstance(self.source, RtspSource | UsbSource)

    @property
    def is_simulated(self) -> bool:
        emulated = isinstance(self.source, PylonSource) and self.source.transport == "emulator"
        return emulated or isinstance(self.source, SimulatorSource)

    @property
    def is_played(self) -> bool:
        return isinstance(self.source, FileSource)

    @property
    def description(self) -> str:
        source = self.source
        match source:
            case FolderSource() | VideoSource():
                return f"{source.kind} {source.path.name}"
            case RtspSource():
                return without_secrets(source.url)
            case UsbSource():
                return f"USB camera {source.device}"
            case PylonSource() | GenicamSource():
                return f"{source.kind} camera {source.serial or ''}".strip()
            case SimulatorSource():
                return source.kind
            case _:
                assert_never(source)

    @model_validator(mode="after")
    def _controls_can_be_set(self) -> Self:
        if self.controls.given and isinstance(self.source, FileSource | RtspSource):
            raise ValueError(f"a source of kind {self.source.kind} has no controls; remove them")
        return self
