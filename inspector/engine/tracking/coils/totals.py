"""The open coils' running totals. Recent strip can be moved to another coil."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.defects import Defect
from inspector.domain.frames import Stretch
from inspector.domain.seams import DefectChange
from inspector.sessions.records import MovedStrip
from inspector.verdicts import hits

TINY_M = 1e-6
_MOVABLE_S = 30.0
_MAX_MOVABLE_DEFECTS = 20_000
_MAX_PRODUCTS = 20


@dataclass(frozen=True)
class _Booking:
    """One camera's frame, or with no area a gap."""

    time: float
    coil: int
    run_m: float
    length_m: float
    is_gap: bool
    strip_mm2: float = 0.0
    defect_mm2: float = 0.0
    product: str = ""


class CoilTotals:
    def __init__(self, station: Station, coils: tuple[Coil, ...]) -> None:
        self.coils = {coil.key: coil for coil in coils}
        self.movable_from_m = -float("inf")  # Strip before this run stays with its coil.
        self._station = station
        self._share = 1 / len(station.cameras)
        self._bookings: deque[_Booking] = deque()
        self._defects: OrderedDict[int, Defect] = OrderedDict()

    def at(self, run_m: float) -> Coil:
        for coil in reversed(self.coils.values()):
            if coil.start_run_m <= run_m + TINY_M:
                return coil
        return coil

    def update(self, key: int, **changes: Any) -> Coil:
        self.coils[key] = replace(self.coils[key], **changes)
        return self.coils[key]

    def add_frame(
        self, stretch: tuple[float, float], areas_mm2: tuple[float, float], product: str, now: float
    ) -> tuple[Coil, Stretch]:
        """Takes the frame's run and length, and its strip's and its defects' areas."""
        run_m, length_m = stretch
        coil = self.at(run_m + length_m / 2)
        self._remember(_Booking(now, coil.key, run_m, length_m, False, *areas_mm2, product))
        return self.coils[coil.key], stretch_on(coil, run_m, length_m)

    def add_gap(self, run_m: float, length_m: float, now: float) -> Iterator[tuple[Coil, Stretch]]:
        """Each coil gets its own part of the gap."""
        end_m = run_m + length_m
        starts_m = [coil.start_run_m for coil in self.coils.values()]
        cuts_m = [start_m for start_m in starts_m if run_m + TINY_M < start_m < end_m - TINY_M]
        for start_m, stop_m in zip([run_m, *cuts_m], [*cuts_m, end_m], strict=True):
            key = self.at(start_m).key
            self._remember(_Booking(now, key, start_m, stop_m - start_m, is_gap=True))
            yield self.coils[key], stretch_on(self.coils[key], start_m, stop_m - start_m)

    def count(self, change: DefectChange) -> None:
        """A defect counts once, as what it has most recently been seen to be."""
        for earlier in change.before:
            self._count(self._defects.pop(earlier.id, earlier), -1)
        self._count(change.defect, 1)
        self._defects[change.defect.id] = change.defect
        if len(self._defects) > _MAX_MOVABLE_DEFECTS:
            self._defects.popitem(last=False)

    def move(self, source: int, target: int, from_m: float) -> tuple[MovedStrip, list[Defect]]:
        """Gives one coil's strip from this run on to another. Returns what has to be recorded."""
        start_m = self.coils[target].start_run_m
        bookings, self._bookings = self._bookings, deque()
        for booking in (part for whole in bookings for part in _split_gap(whole, from_m)):
            if booking.coil == source and booking.run_m + booking.length_m / 2 >= from_m:
                self._add(booking, -1)
                self._remember(replace(booking, coil=target))
            else:
                self._bookings.append(booking)
        moved = []
        for defect in [d for d in self._defects.values() if d.coil == source and d.run_m >= from_m]:
            moved.append(replace(defect, coil=target, position_m=max(defect.run_m - start_m, 0.0)))
            self.count(DefectChange(moved[-1], (defect,)))
        return MovedStrip(source, target, from_m, start_m), moved

    def freeze(self, run_m: float) -> None:
        """What has been booked up to this run is in a finished session, and cannot be moved."""
        self.movable_from_m = max(self.movable_from_m, run_m)
        self._bookings.clear()
        self._defects.clear()

    def _remember(self, booking: _Booking) -> None:
        self._add(booking, 1)
        self._bookings.append(booking)
        while booking.time - self._bookings[0].time > _MOVABLE_S:
            oldest = self._bookings.popleft()
            self.movable_from_m = max(self.movable_from_m, oldest.run_m + oldest.length_m)

    def _add(self, booking: _Booking, sign: int) -> None:
        coil = self.coils[booking.coil]
        length_m = sign * booking.length_m * self._share
        if booking.is_gap:
            self.update(coil.key, gap_m=_rounded(coil.gap_m + length_m))
            return
        products, product = coil.products_m, booking.product
        if product and (product in products or len(products) < _MAX_PRODUCTS):
            products = {**products, product: products.get(product, 0.0) + sign * booking.length_m}
        self.update(
            coil.key,
            inspected_m=_rounded(coil.inspected_m + length_m),
            strip_mm2=_rounded(coil.strip_mm2 + sign * booking.strip_mm2),
            defect_mm2=_rounded(coil.defect_mm2 + sign * booking.defect_mm2),
            products_m=products,
        )

    def _count(self, defect: Defect, sign: int) -> None:
        if (coil := self.coils.get(defect.coil)) is None:
            return
        counts = coil.hits
        if self._station.quality.products:
            counter = Counter(coil.hits)
            counter.update(dict.fromkeys(hits(defect, self._station), sign))
            counts = dict(counter)
        critical = coil.critical + sign * defect.critical
        self.update(coil.key, defects=coil.defects + sign, critical=critical, hits=counts)


def stretch_on(coil: Coil, run_m: float, length_m: float) -> Stretch:
    # Rounded, so that a frame which starts a coil or a subgroup is not slightly before it.
    return Stretch(coil.id, max(round(run_m - coil.start_run_m, 6), 0.0), run_m, length_m)


def _split_gap(booking: _Booking, at_m: float) -> list[_Booking]:
    end_m = booking.run_m + booking.length_m
    if not (booking.is_gap and booking.run_m < at_m < end_m):
        return [booking]
    before = replace(booking, length_m=at_m - booking.run_m)
    return [before, replace(booking, run_m=at_m, length_m=end_m - at_m)]


def _rounded(total: float) -> float:
    """What is left after taking away all that was added must be exactly zero."""
    return total if total > TINY_M else 0.0
