"""Defines the station file's keys. docs/station-file.md is their reference."""

import hashlib
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from inspector.config.cameras import Camera, SimulatorSource
from inspector.config.line import LineSettings
from inspector.config.loading import RelativePath, Settings, beside_the_file
from inspector.config.plant import (
    MAX_READINGS,
    Feed,
    Name,
    Output,
    ParameterSettings,
    Publishing,
    SerialFeed,
)
from inspector.config.quality import Grades, QualitySettings
from inspector.config.rules import AlarmRules, DefectFilter, LimitRule
from inspector.config.secrets import PinHash
from inspector.domain.controls import ControlName, ControlValue
from inspector.domain.errors import InspectorError
from inspector.domain.faults import PLACELESS_FAULT_NAMES
from inspector.domain.grading import DEFAULT_LIMITS
from inspector.domain.readings import COIL_ID, reading_key

Device = Literal["auto", "cpu", "cuda"]


class Recording(Settings):
    frames: Literal["all", "defects", "none"] = "defects"
    clean_every: int = Field(100, ge=1)
    lossless: bool = False
    session_hours: float = Field(8.0, ge=0.001, le=48)
    keep_days: float = Field(90.0, gt=0)
    min_free_gb: float = Field(2.0, ge=0)


class Station(Settings):
    name: str = Field(min_length=1, max_length=100)
    data_dir: RelativePath = Field(Path("sessions"), validate_default=True)
    model: str | None = None
    device: Device = "auto"
    line: LineSettings = LineSettings()
    cameras: list[Camera] = Field(min_length=1, max_length=16)
    feeds: list[Feed] = Field([], max_length=16)
    parameters: dict[Name, ParameterSettings] = Field({}, max_length=MAX_READINGS)
    alarms: AlarmRules = AlarmRules()
    outputs: list[Output] = Field([], max_length=32)
    test_outputs: bool = False
    publish: Publishing | None = None
    recording: Recording = Recording()
    grades: Grades = DEFAULT_LIMITS
    quality: QualitySettings = QualitySettings()
    engineer_pin: PinHash | None = Field(None, repr=False)

    @property
    def is_simulated(self) -> bool:
        return any(camera.is_simulated for camera in self.cameras)

    @property
    def is_live(self) -> bool:
        """Says whether the station watches real strip as it goes by."""
        return not any(camera.is_simulated or camera.is_played for camera in self.cameras)

    @property
    def drives_outputs(self) -> bool:
        return self.is_live or self.test_outputs

    @property
    def expects_coil_ids(self) -> bool:
        """Says whether a feed is set up to give the coil's id."""
        return any(
            reading_key(name) == COIL_ID for feed in self.feeds for name in feed.reading_names
        )

    @property
    def model_name(self) -> str:
        """Returns the model to use. The simulator's model is never the default on a real line."""
        simulators = all(isinstance(camera.source, SimulatorSource) for camera in self.cameras)
        return self.model or ("demo" if simulators else "steel")

    @property
    def digest(self) -> str:
        """Returns a hash of the settings that need a restart. The cameras' controls need none.

        It goes into sessions, so secrets play no part in it.
        """
        settings = self.model_dump_json(exclude={"cameras": {"__all__": {"controls"}}})
        return hashlib.sha256(settings.encode()).hexdigest()[:16]

    def with_control(self, index: int, name: ControlName, value: ControlValue) -> Self:
        """Returns these settings with another value for one control of one camera."""
        cameras = list(self.cameras)
        controls = cameras[index].controls.model_copy(update={name: value})
        cameras[index] = cameras[index].model_copy(update={"controls": controls})
        return self.model_copy(update={"cameras": cameras})

    def parameter_settings(self, name: str) -> ParameterSettings | None:
        by_key = {reading_key(each): settings for each, settings in self.parameters.items()}
        return by_key.get(reading_key(name))

    def require_types(self, model: str, types: tuple[str, ...]) -> None:
        """Raises if a rule names a type that the model lacks, since that rule could never apply."""
        for key, names in self._types_named():
            missing = [name for name in names if name not in types]
            if missing:
                raise InspectorError(
                    f"{key}: the model {model} has no type '{missing[0]}'; "
                    f"choose from {', '.join(types)}"
                )

    def _types_named(self) -> Iterator[tuple[str, tuple[str, ...]]]:
        yield "alarms.critical_types", self.alarms.critical_types
        for index, rule in enumerate(self.alarms.rules):
            if not isinstance(rule, LimitRule):
                yield f"alarms.rules[{index}].types", rule.types
        for name, product in self.quality.products.items():
            for index, grading in enumerate(product.rules):
                yield f"quality.products.{name}.rules[{index}].types", grading.types

    @field_validator("model")
    @classmethod
    def _model_file_is_beside_the_station_file(
        cls, model: str | None, info: ValidationInfo
    ) -> str | None:
        if model and Path(model).suffix:
            return str(beside_the_file(Path(model), info))
        return model

    @field_validator("cameras")
    @classmethod
    def _cameras_fit_together(cls, cameras: list[Camera]) -> list[Camera]:
        for one, other in combinations(cameras, 2):
            if one.name == other.name:
                raise ValueError(f"two are named '{one.name}'; give each its own name")
            if (one.side, one.offset_mm.across) == (other.side, other.offset_mm.across):
                raise ValueError(
                    f"'{one.name}' and '{other.name}' look at the same place; "
                    "give one another side, or its offset_mm.across"
                )
            if one.is_played != other.is_played:
                raise ValueError("a folder or video cannot keep step with a live camera")
        if any(camera.is_played and camera.is_area_scan for camera in cameras):
            raise ValueError("the frames of a folder or video adjoin; remove 'scan: area'")
        return cameras

    @model_validator(mode="after")
    def _plant_agrees(self) -> Self:
        for one, other in combinations([*self.feeds, *self.outputs], 2):
            if one.address != other.address:
                continue
            if one.connection != other.connection:
                raise ValueError(f"{one.address} is given twice, with different settings")
            if isinstance(one, SerialFeed) and isinstance(other, SerialFeed):
                raise ValueError(f"feeds: two read {one.address}; list their fields in one")
        return self

    @model_validator(mode="after")
    def _rules_can_fire(self) -> Self:
        sides = (None, *(camera.side for camera in self.cameras))
        for rule in self.alarms.rules:
            if isinstance(rule, DefectFilter) and rule.side not in sides:
                raise ValueError(f"alarms.rules: '{rule.name}' is for a side that has no camera")
        return self

    @model_validator(mode="after")
    def _outputs_can_work(self) -> Self:
        for index, output in enumerate(self.outputs):
            if output.target in [earlier.target for earlier in self.outputs[:index]]:
                raise ValueError(f"outputs[{index}]: an earlier output writes the same thing")
            self._check_alarms_of(output, key=f"outputs[{index}].alarms")
        return self

    def _check_alarms_of(self, output: Output, key: str) -> None:
        listed = output.alarms or ()
        limits = {rule.name for rule in self.alarms.rules if isinstance(rule, LimitRule)}
        placeless = [name for name in listed if name in limits or name in PLACELESS_FAULT_NAMES]
        if placeless and output.signal == "reject":
            raise ValueError(f"{key}: '{placeless[0]}' is not about a place on the strip")
        known = self.alarms.names
        unknown = [name for name in listed if name not in known]
        if unknown:
            raise ValueError(f"{key}: no alarm '{unknown[0]}'; choose from {', '.join(known)}")
