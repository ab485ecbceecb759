"""A coil's running totals."""

from dataclasses import dataclass

from inspector.domain.findings import area_percent


@dataclass(frozen=True)
class Coil:
    id: str
    inspected_m: float = 0.0
    gap_m: float = 0.0
    strip_mm2: float = 0.0
    defect_mm2: float = 0.0
    defects: int = 0
    critical: int = 0

    @property
    def length_m(self) -> float:
        return self.inspected_m + self.gap_m

    @property
    def coverage_percent(self) -> float | None:
        return 100 * self.inspected_m / self.length_m if self.length_m else None

    @property
    def area_percent(self) -> float | None:
        return area_percent(self.defect_mm2, self.strip_mm2)
