"""What a model file says about itself, and the names of its inputs and outputs."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from inspector.domain.errors import InspectorError
from inspector.domain.parameters import Parameter, Readings

METADATA_KEY = "inspector"
INPUT = "frames"
PARAMETER_INPUT = "parameters"
OUTPUTS = ("defect", "type", "certainty", "severity")


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class DefectType(_Part):
    name: str
    threshold: float = Field(gt=0, lt=1)


class ModelCard(_Part):
    """Stored as JSON in the ONNX metadata. docs/models.md describes each field."""

    format: Literal[1] = 1
    name: str
    description: str = ""
    types: tuple[DefectType, ...] = Field(min_length=1, max_length=255)
    parameters: tuple[Parameter, ...] = ()
    mm_per_px: PositiveFloat | None = None
    outline_threshold: float = Field(gt=0, lt=1)
    min_area_px: PositiveInt
    align_px: PositiveInt
    reach_px: PositiveInt
    training: dict[str, str] = {}

    @property
    def type_names(self) -> tuple[str, ...]:
        return tuple(kind.name for kind in self.types)

    def encode(self, values: Readings) -> list[float]:
        """The graph's parameter input. What is not in `values` goes in as NaN, which is missing."""
        names = [parameter.name for parameter in self.parameters]
        if unknown := sorted(set(values) - set(names)):
            takes = ", ".join(names) or "no process parameters"
            raise InspectorError(
                f"the model {self.name} does not take '{unknown[0]}'; it takes {takes}"
            )
        return [p.encode(values[p.name]) if p.name in values else math.nan for p in self.parameters]
