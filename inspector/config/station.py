"""The station file's keys. docs/station-file.md is their reference."""

import hashlib
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, ValidationInfo, field_validator

from inspector.config.loading import RelativePath, Settings, beside_the_file
from inspector.domain.grading import DEFAULT_LIMITS, REJECT, UNGRADED

Device = Literal["auto", "cpu", "cuda"]
FrameRate = Annotated[float, Field(ge=0.1, le=10_000)]
Millimetres = Annotated[float, Field(ge=0.001, le=100)]


class SimulatorSource(Settings):
    kind: Literal["simulator"]
    seed: int = Field(1, ge=0)
    width_px: int = Field(1600, ge=512, le=8192)
    coil_length_m: float = Field(400, ge=10, le=100_000)
    defect_rate: float = Field(1.0, ge=0, le=100)


class FolderSource(Settings):
    kind: Literal["folder"]
    path: RelativePath
    fps: FrameRate | None = None
    loop: bool = False


class VideoSource(Settings):
    kind: Literal["video"]
    path: RelativePath
    fps: FrameRate | None = None
    loop: bool = False


class Resolution(Settings):
    across: Millimetres = 0.5
    along: Millimetres = 0.5


class Camera(Settings):
    name: str = "top"
    side: Literal["top", "bottom"] = "top"
    source: SimulatorSource | FolderSource | VideoSource = Field(discriminator="kind")
    mm_per_px: Resolution = Resolution()


class Line(Settings):
    speed_m_per_min: float = Field(60, ge=1, le=10_000)


class SerialFeed(Settings):
    kind: Literal["serial"]
    port: str
    baud: PositiveInt = 9600
    format: Literal["key_value"] = "key_value"


class OpcUaFeed(Settings):
    kind: Literal["opcua"]
    url: str
    security: Literal["none", "sign_and_encrypt"] = "sign_and_encrypt"
    tags: dict[str, str]


class AlarmRules(Settings):
    critical_types: tuple[str, ...] = ("hole",)


class Station(Settings):
    name: str = Field(min_length=1, max_length=100)
    data_dir: RelativePath = Field(Path("sessions"), validate_default=True)
    model: str | None = None
    device: Device = "auto"
    line: Line = Line()
    cameras: list[Camera] = Field(min_length=1)
    feeds: list[Annotated[SerialFeed | OpcUaFeed, Field(discriminator="kind")]] = []
    alarms: AlarmRules = AlarmRules()
    grades: dict[str, Annotated[float, Field(ge=0, le=100)]] = Field(DEFAULT_LIMITS, min_length=1)

    @property
    def camera(self) -> Camera:
        return self.cameras[0]

    @property
    def model_name(self) -> str:
        """The simulator has a model of its own, which must never reach a real line by default."""
        return self.model or (
            "demo" if isinstance(self.camera.source, SimulatorSource) else "steel"
        )

    @property
    def digest(self) -> str:
        """Equal for equal settings."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @field_validator("model")
    @classmethod
    def _model_file_is_beside_the_station_file(
        cls, model: str | None, info: ValidationInfo
    ) -> str | None:
        return str(beside_the_file(Path(model), info)) if model and Path(model).suffix else model

    @field_validator("cameras")
    @classmethod
    def _one_camera(cls, cameras: list[Camera]) -> list[Camera]:
        if len(cameras) > 1:
            raise ValueError(
                "a station takes one camera; give each its own station file and data_dir"
            )
        return cameras

    @field_validator("grades")
    @classmethod
    def _grades_rise(cls, grades: dict[str, float]) -> dict[str, float]:
        if {REJECT, UNGRADED} & {name.lower() for name in grades}:
            raise ValueError(f"'{REJECT}' and '{UNGRADED}' have no limit; remove them")
        if any(better >= worse for better, worse in pairwise(grades.values())):
            raise ValueError(
                "list the best grade first, and give each a higher limit than the last"
            )
        return grades
