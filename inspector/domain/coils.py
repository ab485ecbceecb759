"""A coil's running totals, and what becomes of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from inspector.domain.findings import area_percent
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message

Verdict = Literal["release", "hold", "reject"]
SAME_COIL_S = 24 * 3600.0  # An id that comes again within this time may be the same coil.


@dataclass(frozen=True)
class Coil:
    """A coil's totals. Lengths are the mean of all cameras, so a blind one lowers the coverage."""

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
    hold_reasons: tuple[Code, ...] = ()  # Reasons to hold it that its totals do not show.
    products_m: dict[str, float] = field(default_factory=dict)
    rule_counts: dict[str, int] = field(
        default_factory=dict
    )  # Defects that meet each grading rule.
    held_at: dict[Code, float] = field(default_factory=dict)  # When each reason arose.

    def held_for(self, reasons: Iterable[Code], now: float) -> "Coil":
        new = dict.fromkeys((reason for reason in reasons if reason not in self.hold_reasons), now)
        if not new:
            return self
        return replace(
            self, hold_reasons=(*self.hold_reasons, *new), held_at={**self.held_at, **new}
        )

    def as_known_at(self, time: float) -> "Coil":
        """Returns the coil without the hold reasons that arose later."""
        reasons = tuple(
            reason for reason in self.hold_reasons if self.held_at.get(reason, 0) <= time
        )
        partial = self.partial and self.held_at.get(Code.PARTLY_SEEN, 0) <= time
        return replace(self, hold_reasons=reasons, partial=partial)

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
        """The product of most of its length. A plant may announce the next one a little early."""
        return max(self.products_m, key=self.products_m.__getitem__, default="")


@dataclass(frozen=True)
class Judgement:
    grade: str
    verdict: Verdict
    reason_messages: tuple[Message, ...] = ()

    @property
    def reasons(self) -> tuple[str, ...]:
        return tuple(reason.text for reason in self.reason_messages)

    @property
    def reason_codes(self) -> tuple[Code, ...]:
        return tuple(reason.code for reason in self.reason_messages)


def shown_coverage_percent(coil: Coil) -> float:
    """Returns a coverage that does not round to 100.0 if the coil has a gap."""
    percent = coil.coverage_percent or 0.0
    return min(percent, 99.9) if coil.gap_m else percent


def coverage_text(coil: Coil) -> str:
    return f"{shown_coverage_percent(coil):.1f}"
