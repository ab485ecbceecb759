"""A defect as the plant knows it: a thing on a coil, in physical units."""

from collections.abc import Collection
from dataclasses import dataclass, replace

HOLE_TYPE = "hole"  # Every opening has this type, whichever model is in use.
UNKNOWN_TYPE = "unknown"  # Abnormal surface for which the model has no type.
# These belong to a weld. They are recorded and shown, but do not count against a coil.
WELD_SEAM_TYPE = "weld_seam"
WELD_HOLE_TYPE = "weld_hole"
WELD_NOTCH_TYPE = "weld_notch"
WELD_TYPES = (WELD_SEAM_TYPE, WELD_HOLE_TYPE, WELD_NOTCH_TYPE)
# A critical defect up to this long stays one defect across a coil's boundary.
SHORT_DEFECT_M = 0.25


@dataclass(frozen=True)
class Defect:
    """A defect. `position_m` is its start on the coil, and `across_mm` its middle from the left."""

    id: int
    type: str
    severity: int
    confidence: float
    critical: bool
    coil_key: int  # The coil's key.
    side: str
    position_m: float
    run_m: float
    across_mm: float
    length_mm: float
    width_mm: float
    area_mm2: float
    strip_mm: float  # The strip's width there.
    at_edge: bool = (
        False  # It is an opening that reaches the strip's edge. Sessions do not store this.
    )

    @property
    def counts(self) -> bool:
        """Whether it counts against its coil, in verdicts, rules and charts."""
        return self.critical or self.type not in WELD_TYPES

    @property
    def end_run_m(self) -> float:
        return self.run_m + self.length_mm / 1000

    @property
    def edge_mm(self) -> float:
        """The distance from its nearest point to the nearer edge of the strip."""
        return max(min(self.across_mm, self.strip_mm - self.across_mm) - self.width_mm / 2, 0.0)


def merged(parts: Collection[Defect], defect_id: int) -> Defect:
    """Merges what several cameras saw of one defect. A critical part gives it its type."""
    main = max(parts, key=lambda part: (part.critical, part.area_mm2))
    first = min(parts, key=lambda part: part.run_m)
    left = min(part.across_mm - part.width_mm / 2 for part in parts)
    right = max(part.across_mm + part.width_mm / 2 for part in parts)
    return replace(
        main,
        id=defect_id,
        severity=max(part.severity for part in parts),
        coil_key=first.coil_key,
        position_m=first.position_m,
        run_m=first.run_m,
        across_mm=(left + right) / 2,
        length_mm=1000 * (max(part.end_run_m for part in parts) - first.run_m),
        width_mm=right - left,
        area_mm2=sum(part.area_mm2 for part in parts),
        strip_mm=max(part.strip_mm for part in parts),
        at_edge=any(part.at_edge for part in parts),
    )


def type_label(name: str) -> str:
    """Returns a type's name as people read it."""
    return name.replace("_", " ").capitalize()
