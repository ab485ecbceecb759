"""A defect as the plant knows it: a thing on a coil, in physical units."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Defect:
    """`position_m` is its start on the coil, and `across_mm` its middle from the left edge."""

    id: int
    type: str
    severity: int
    confidence: float
    critical: bool
    coil: str
    side: str
    position_m: float
    across_mm: float
    length_mm: float
    width_mm: float
    area_mm2: float


def type_label(name: str) -> str:
    """A type's name as people read it."""
    return name.replace("_", " ").capitalize()
