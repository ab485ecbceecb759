"""Holds what a model file says about itself, and the names of its inputs and outputs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from inspector.domain.defects import HOLE_TYPE, UNKNOWN_TYPE
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter, Readings, encode_readings
from inspector.vision.clean_profile import CleanProfile

METADATA_KEY = "inspector"
SIMULATED_MODEL = "This model was taught on simulated strip, and is not for a real line."
INPUT = "frames"
PARAMETER_INPUT = "parameters"
OUTPUTS = ("defect", "type", "certainty", "severity")
FEATURE_OUTPUTS = ("features", "deep_features")  # Older model files lack these.


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DefectType(_Part):
    name: str
    outline: float = Field(0.5, gt=0, lt=1)  # A cell is marked from this probability on.
    threshold: float = Field(0.5, gt=0, lt=1)  # A mark is kept if its peak reaches this.
    min_evidence: float = Field(0.0, ge=0)  # It needs this `Region.evidence` too.
    min_contrast: float = Field(0.0, ge=0, lt=1)  # This applies only to small marks.


class ModelCard(_Part):
    """Describes a model. It is JSON in the ONNX metadata. docs/models.md explains each field."""

    format: Literal[1] = 1
    name: str
    description: str = ""
    simulated: bool = False
    types: tuple[DefectType, ...] = Field(min_length=1, max_length=255)
    parameters: tuple[Parameter, ...] = ()
    mm_per_px: PositiveFloat | None = None
    min_area_px: PositiveInt
    align_px: PositiveInt
    reach_px: PositiveInt
    baseline: CleanProfile | None = None  # Model files store the clean profile under this name.
    training: dict[str, str] = {}

    @property
    def type_names(self) -> tuple[str, ...]:
        names = tuple(kind.name for kind in self.types)
        return (*names, UNKNOWN_TYPE) if self.baseline else names

    @property
    def region_types(self) -> tuple[str, ...]:
        """Returns every type that a region can have. The check for openings adds two."""
        return tuple(dict.fromkeys([*self.type_names, UNKNOWN_TYPE, HOLE_TYPE]))

    def wanted(self, readings: Readings) -> Readings:
        """Returns those of a line's readings that this model can take. The rest are missing."""
        return {
            parameter.name: readings[parameter.name]
            for parameter in self.parameters
            if parameter.takes(readings.get(parameter.name))
        }

    def encode(self, values: Readings) -> list[float]:
        """Returns the graph's parameter input. A parameter that is not in `values` becomes NaN."""
        names = [parameter.name for parameter in self.parameters]
        unknown = sorted(set(values) - set(names))
        if unknown:
            takes = ", ".join(names) or "no process parameters"
            raise InspectorError(
                f"the model {self.name} does not take '{unknown[0]}'; it takes {takes}"
            )
        return encode_readings(self.parameters, values)
