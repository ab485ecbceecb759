"""The coils that are under the cameras, and their running totals."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from inspector.config.station import Station
from inspector.domain.coils import Coil
from inspector.domain.frames import Stretch
from inspector.domain.seams import Change
from inspector.engine.clock import Clock
from inspector.quality.verdicts import hits

_NAMING_S = 10.0  # A feed that names the first coil within this time names it from its start.
_TINY_M = 1e-6
_LATE = "The coil changed while its feed was lost, so the place of the change is a guess"


class CoilBook:
    """A coil stays open until the last camera has seen its tail. Not thread-safe."""

    def __init__(self, station: Station, clock: Clock, coils: tuple[Coil, ...]) -> None:
        self._station = station
        self._clock = clock
        self._share = 1 / len(station.cameras)
        self._coils = {coil.key: coil for coil in coils}
        self._last_key = max(self._coils, default=0)
        self._fresh = not coils

    @property
    def open(self) -> tuple[Coil, ...]:
        return tuple(self._coils.values())

    @property
    def newest(self) -> Coil | None:
        return next(reversed(self._coils.values()), None)

    def begin(
        self, name: str | None, run_m: float, *, partial: bool = False, late: bool = False
    ) -> None:
        """A coil with no name is called after the time. One with no strip yet is renamed."""
        newest, now = self.newest, self._clock.time()
        if newest and newest.id == name:
            return
        if newest and late:
            self.doubt(newest, _LATE)
            newest = self._coils[newest.key]
        if newest and name:
            only_just = partial and self._fresh and now - newest.started_at < _NAMING_S
            if only_just or run_m - newest.start_run_m < _TINY_M:
                self._put(newest, id=name, named=True, partial=partial)
                return
        self._fresh &= newest is None
        self._last_key = max(self._last_key + 1, round(1000 * now))
        self._coils[self._last_key] = Coil(
            name or self._clock.stamp("%Y%m%d-%H%M"),
            key=self._last_key,
            start_run_m=run_m,
            started_at=now,
            named=name is not None,
            partial=partial,
            doubts=(_LATE,) if late else (),
        )

    def at(self, run_m: float) -> Coil:
        coils = self.open
        return next((c for c in reversed(coils) if c.start_run_m <= run_m + _TINY_M), coils[0])

    def add_frame(
        self, run_m: float, length_m: float, strip_mm2: float, defect_mm2: float, product: str
    ) -> tuple[Coil, Stretch]:
        coil = self.at(run_m + length_m / 2)
        products = coil.products_m
        if product and (product in products or len(products) < 20):
            products = {**products, product: products.get(product, 0.0) + length_m}
        self._put(
            coil,
            inspected_m=coil.inspected_m + length_m * self._share,
            strip_mm2=coil.strip_mm2 + strip_mm2,
            defect_mm2=coil.defect_mm2 + defect_mm2,
            products_m=products,
        )
        return coil, _stretch(coil, run_m, length_m)

    def add_gap(self, run_m: float, length_m: float) -> Iterator[tuple[Coil, Stretch]]:
        """Each coil gets its own part of it."""
        end_m = run_m + length_m
        starts = [
            c.start_run_m for c in self.open if run_m + _TINY_M < c.start_run_m < end_m - _TINY_M
        ]
        for start_m, stop_m in zip([run_m, *starts], [*starts, end_m], strict=True):
            coil = self.at(start_m)
            coil = self._put(coil, gap_m=coil.gap_m + (stop_m - start_m) * self._share)
            yield coil, _stretch(coil, start_m, stop_m - start_m)

    def count(self, change: Change) -> None:
        """A defect counts once, as what it has most recently been seen to be."""
        defect, before = change
        coil, station = self._coils[defect.coil], self._station
        counts = coil.hits
        if station.quality.products:
            counts = Counter(coil.hits)
            counts.update(hits(defect, station))
            counts.subtract(key for earlier in before for key in hits(earlier, station))
        self._put(
            coil,
            defects=coil.defects + 1 - len(before),
            critical=coil.critical + defect.critical - sum(earlier.critical for earlier in before),
            hits=dict(counts),
        )

    def doubt(self, coil: Coil, reason: str) -> None:
        if reason not in (coil := self._coils[coil.key]).doubts:
            self._put(coil, doubts=(*coil.doubts, reason))

    def close_passed(self, run_m: float) -> Iterator[Coil]:
        """Every camera has been booked to `run_m`."""
        while len(coils := self.open) > 1 and coils[1].start_run_m <= run_m + _TINY_M:
            yield self._close(coils[0])

    def close_all(self, *, cut_short: bool) -> list[Coil]:
        """The station stops. A coil that the plant has named goes on without it."""
        if (newest := self.newest) and (newest.named or cut_short):
            self._put(newest, partial=True)
        return [self._close(coil) for coil in self.open]

    def _close(self, coil: Coil) -> Coil:
        return replace(self._coils.pop(coil.key), ended_at=self._clock.time())

    def _put(self, coil: Coil, **changes: Any) -> Coil:
        changed = self._coils[coil.key] = replace(coil, **changes)
        return changed


def _stretch(coil: Coil, run_m: float, length_m: float) -> Stretch:
    # Rounded, so that a frame which starts a coil or a subgroup is not a hair before it.
    return Stretch(coil.id, max(round(run_m - coil.start_run_m, 6), 0.0), run_m, length_m)
