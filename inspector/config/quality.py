"""Defines the station file's `grades` and `quality`."""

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
    """Takes 14:00, or a bare hour. The set-up dialog of version 0.2 saved 14:00 as 840 minutes."""
    if isinstance(given, int) and 24 <= given < 24 * 60 and given % 15 == 0:
        return time(*divmod(given, 60))
    if not isinstance(given, str | int | float):
        return given
    text = str(given)
    if text.isdecimal() and len(text) <= 2:
        return time(int(text))
    if ":" not in text:
        raise ValueError("write a time as 06:00")
    hour, _, rest = text.partition(":")
    return f"{hour.zfill(2)}:{rest}"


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
    min_coverage_percent: float = Field(100.0, gt=0, le=100)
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
        """Returns the name and the rules of the set for a product, whatever its letter case."""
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
