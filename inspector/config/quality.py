"""The station file's `grades` and `quality`."""

from datetime import time
from itertools import pairwise
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from inspector.config.loading import Settings
from inspector.config.rules import DefectFilter, RuleName
from inspector.domain.grading import REJECT, UNGRADED

DEFAULT_PRODUCT = "default"


def _rising(grades: dict[str, float]) -> dict[str, float]:
    if {REJECT, UNGRADED} & {name.lower() for name in grades}:
        raise ValueError(f"'{REJECT}' and '{UNGRADED}' have no limit; remove them")
    if any(better >= worse for better, worse in pairwise(grades.values())):
        raise ValueError("list the best grade first, and give each a higher limit than the last")
    return grades


def _time_of_day(given: Any) -> Any:
    """YAML reads 14:00 without quotes as 840, in base 60. A bare 14 is an hour."""
    if isinstance(given, int) and 0 <= given < 24 * 60:
        return time(given) if given < 24 else time(*divmod(given, 60))
    if isinstance(given, int | float):
        raise ValueError("write a time as 06:00")
    return given.zfill(5) if isinstance(given, str) else given


Grades = Annotated[
    dict[str, Annotated[float, Field(ge=0, le=100)]], Field(min_length=1), AfterValidator(_rising)
]


class GradingRule(DefectFilter):
    name: RuleName
    allowed: NonNegativeInt = 0
    verdict: Literal["hold", "reject"] = "hold"


class Specification(Settings):
    low: float | None = None
    high: float | None = None


class Product(Settings):
    grades: Grades | None = None
    min_coverage_percent: float = Field(98.0, gt=0, le=100)
    min_piece_m: PositiveFloat = 50.0
    rules: list[GradingRule] = Field([], max_length=50)
    specifications: dict[str, Specification] = {}

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({rule.name for rule in self.rules}) < len(self.rules):
            raise ValueError("two rules have the same name; give each its own")
        return self


class QualitySettings(Settings):
    product_from: str = "product"
    products: dict[str, Product] = Field({}, max_length=200)
    subgroup_m: float = Field(100.0, ge=5, le=10_000)
    roll_diameters_mm: dict[str, PositiveFloat] = {}
    shifts: dict[str, Annotated[time, BeforeValidator(_time_of_day)]] = Field(
        {"Early": time(6), "Late": time(14), "Night": time(22)}, min_length=1
    )
    time_zone: ZoneInfo | None = None

    def rule_set(self, product: str) -> tuple[str, Product]:
        """The name and the rules of the set that holds for a product, whatever its letter case."""
        for wanted in (product.casefold(), DEFAULT_PRODUCT):
            for name, rules in self.products.items():
                if name.casefold() == wanted:
                    return name, rules
        return DEFAULT_PRODUCT, Product()

    @model_validator(mode="after")
    def _shifts_differ(self) -> Self:
        if len(set(self.shifts.values())) < len(self.shifts):
            raise ValueError("two shifts start at the same time")
        return self
