"""Defines the station file's `alarms`, and the filter for defects that grading shares with it."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, field_validator, model_validator

from inspector.config.loading import Settings
from inspector.domain.alarms import Priority
from inspector.domain.defects import Defect
from inspector.domain.faults import FAULT_NAMES
from inspector.domain.frames import Side
from inspector.domain.readings import reading_key

RuleName = Annotated[str, Field(min_length=1, max_length=48)]
Window = Annotated[float, Field(ge=0.5, le=1000)]


class DefectFilter(Settings):
    """Selects the defects that meet every key that is given."""

    types: tuple[str, ...] = ()
    min_severity: int = Field(1, ge=1, le=3)
    min_length_mm: NonNegativeFloat = 0.0
    min_width_mm: NonNegativeFloat = 0.0
    min_area_mm2: NonNegativeFloat = 0.0
    side: Side | None = None
    zone: Literal["edge", "centre"] | None = None
    edge_mm: NonNegativeFloat = 50.0

    def meets(self, defect: Defect) -> bool:
        return (
            defect.counts
            and (not self.types or defect.type in self.types)
            and defect.severity >= self.min_severity
            and defect.length_mm >= self.min_length_mm
            and defect.width_mm >= self.min_width_mm
            and defect.area_mm2 >= self.min_area_mm2
            and self.side in (None, defect.side)
            and self.zone in (None, self._zone_of(defect))
        )

    def _zone_of(self, defect: Defect) -> str:
        """Returns "edge" only if the whole defect is there, so that trimming would remove it."""
        return "edge" if defect.edge_mm + defect.width_mm <= self.edge_mm else "centre"


class Rule(Settings):
    name: RuleName
    priority: Priority = "medium"
    latching: bool = True


class DefectRule(Rule, DefectFilter):
    kind: Literal["defect"]


class DensityRule(Rule, DefectFilter):
    kind: Literal["density"]
    count: PositiveInt
    within_m: Window = 10.0


class AreaRule(Rule):
    kind: Literal["area"]
    types: tuple[str, ...] = ()
    percent: float = Field(gt=0, le=100)
    within_m: Window = 10.0


class LimitRule(Rule):
    kind: Literal["parameter"]
    parameter: str
    low: float | None = None
    high: float | None = None
    delay_s: NonNegativeFloat = 2.0  # The alarm waits this long to become active, and to return.

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.low is None and self.high is None:
            raise ValueError("give low, high or both")
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("low must be below high")
        return self


class HealthRule(Settings):
    priority: Priority | None = None
    latching: bool = True


class AlarmRules(Settings):
    critical_types: tuple[str, ...] = ("hole",)
    rules: list[
        Annotated[DefectRule | DensityRule | AreaRule | LimitRule, Field(discriminator="kind")]
    ] = Field([], max_length=100)
    health: dict[str, HealthRule] = {}

    @property
    def names(self) -> list[str]:
        """Returns the names of all alarms. An output may list any of them."""
        rule_names = [rule.name for rule in self.rules]
        return [*dict.fromkeys(self.critical_types), *rule_names, *FAULT_NAMES]

    @property
    def limited(self) -> list[str]:
        """Returns the readings that have a limit, in lower case."""
        return [reading_key(rule.parameter) for rule in self.rules if isinstance(rule, LimitRule)]

    @field_validator("health")
    @classmethod
    def _faults_exist(cls, health: dict[str, HealthRule]) -> dict[str, HealthRule]:
        unknown = [name for name in health if name not in FAULT_NAMES]
        if unknown:
            raise ValueError(f"no fault '{unknown[0]}'; choose from {', '.join(FAULT_NAMES)}")
        return health

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = self.names
        repeated = [name for name in names if names.count(name) > 1]
        if repeated:
            raise ValueError(f"two alarms are named '{repeated[0]}'; give each rule its own name")
        return self
