"""What a model file says about itself, and the names of its inputs and outputs."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from inspector.domain.defects import UNKNOWN_TYPE
from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter, Readings, encode_readings
from inspector.vision.clean_profile import CleanProfile

METADATA_KEY = "inspector"
SIMULATED_MODEL = "This model was taught on simulated strip, and is not for a real line."
INPUT = "frames"
PARAMETER_INPUT = "parameters"
OUTPUTS = ("defect", "type", "certainty", "severity")


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DefectType(_Part):
    name: str
    outline: float = Field(0.5, gt=0, lt=1)  # A cell is marked from this probability on,
    threshold: float = Field(0.5, gt=0, lt=1)  # and a mark is kept if its peak reaches this one.
    min_contrast: float = Field(0.0, ge=0, lt=1)  # Asked of small marks only.


class ModelCard(_Part):
    """Stored as JSON in the ONNX metadata. docs/models.md describes each field."""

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
    baseline: CleanProfile | None = None
    training: dict[str, str] = {}

    @property
    def type_names(self) -> tuple[str, ...]:
        return (*(kind.name for kind in self.types), *[UNKNOWN_TYPE] * bool(self.baseline))

    def wanted(self, readings: Readings) -> Readings:
        """Those of a line's readings that this model takes. One that it cannot is missing."""
        return {p.name: readings[p.name] for p in self.parameters if p.takes(readings.get(p.name))}

    def encode(self, values: Readings) -> list[float]:
        """The graph's parameter input. What is not in `values` goes in as NaN, which is missing."""
        names = [parameter.name for parameter in self.parameters]
        if unknown := sorted(set(values) - set(names)):
            takes = ", ".join(names) or "no process parameters"
            raise InspectorError(
                f"the model {self.name} does not take '{unknown[0]}'; it takes {takes}"
            )
        return encode_readings(self.parameters, values)
