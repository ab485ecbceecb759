"""A coil's running totals, and what becomes of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from inspector.domain.findings import area_percent

Verdict = Literal["release", "hold", "reject"]
SAME_COIL_S = 24 * 3600.0  # An id that comes again within this time may be the same coil.
PARTIAL = "partial"  # Its entry in `Coil.doubted_at`.


@dataclass(frozen=True)
class Coil:
    """With several cameras, its lengths are their mean, so a blind one lowers the coverage."""

    id: str
    inspected_m: float = 0.0
    gap_m: float = 0.0
    strip_mm2: float = 0.0
    defect_mm2: float = 0.0
    defects: int = 0
    critical: int = 0
    key: int = 0  # The same in every session that it runs through. Ids may come round again.
    start_run_m: float = 0.0
    started_at: float = 0.0
    ended_at: float | None = None
    named: bool = False  # By the plant, and not after its starting time.
    partial: bool = False  # Its head or its tail went by while the station was off.
    doubts: tuple[str, ...] = ()  # Reasons to hold it that its totals do not show.
    products_m: dict[str, float] = field(default_factory=dict)
    hits: dict[str, int] = field(default_factory=dict)  # Defects that meet each grading rule.
    doubted_at: dict[str, float] = field(default_factory=dict)  # When each doubt arose.

    def doubted(self, reasons: Iterable[str], now: float) -> "Coil":
        new = dict.fromkeys((reason for reason in reasons if reason not in self.doubts), now)
        if not new:
            return self
        return replace(self, doubts=(*self.doubts, *new), doubted_at={**self.doubted_at, **new})

    def as_known_at(self, time: float) -> "Coil":
        """The coil without the doubts that arose later."""
        doubts = tuple(doubt for doubt in self.doubts if self.doubted_at.get(doubt, 0) <= time)
        partial = self.partial and self.doubted_at.get(PARTIAL, 0) <= time
        return replace(self, doubts=doubts, partial=partial)

    @property
    def length_m(self) -> float:
        return self.inspected_m + self.gap_m

    @property
    def coverage_percent(self) -> float | None:
        return 100 * self.inspected_m / self.length_m if self.length_m else None

    @property
    def area_percent(self) -> float | None:
        return area_percent(self.defect_mm2, self.strip_mm2)

    @property
    def product(self) -> str:
        """The one that held for longest: a plant may announce the next a little early."""
        return max(self.products_m, key=self.products_m.__getitem__, default="")


@dataclass(frozen=True)
class Judgement:
    grade: str
    verdict: Verdict
    reasons: tuple[str, ...] = ()


def coverage_text(coil: Coil) -> str:
    """Rounding must not make a coil with a gap read as fully inspected."""
    if (percent := coil.coverage_percent) is None:
        return "0.0"
    return f"{min(percent, 99.9) if coil.gap_m else percent:.1f}"
