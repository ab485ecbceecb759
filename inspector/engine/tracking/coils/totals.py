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
from inspector.verdicts import matching_rules

TINY_M = 1e-6
_MOVABLE_S = 30.0
_MAX_MOVABLE_DEFECTS = 20_000
_MAX_PRODUCTS = 20


@dataclass(frozen=True)
class _Entry:
    """What one camera's frame or gap has added to a coil."""

    time: float
    coil_key: int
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
        self.keep_movable_from_m = float("inf")  # Strip after this run stays movable, however old.
        self._station = station
        self._share = 1 / len(station.cameras)
        self._entries: deque[_Entry] = deque()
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
        self,
        *,
        run_m: float,
        length_m: float,
        strip_mm2: float,
        defect_mm2: float,
        product: str,
        now: float,
    ) -> None:
        """Adds a frame to the coil that its middle lies on."""
        coil = self.at(run_m + length_m / 2)
        entry = _Entry(
            now,
            coil.key,
            run_m,
            length_m,
            is_gap=False,
            strip_mm2=strip_mm2,
            defect_mm2=defect_mm2,
            product=product,
        )
        self._remember(entry)

    def add_defect_area(self, run_m: float, defect_mm2: float, now: float) -> None:
        """Adds the area of a defect that was left out when its frame was added."""
        key = self.at(run_m).key
        self._remember(_Entry(now, key, run_m, 0.0, is_gap=False, defect_mm2=defect_mm2))

    def add_gap(self, run_m: float, length_m: float, now: float) -> Iterator[tuple[Coil, Stretch]]:
        """Gives each coil its own part of a gap, and yields those parts."""
        end_m = run_m + length_m
        starts_m = [coil.start_run_m for coil in self.coils.values()]
        cuts_m = [start_m for start_m in starts_m if run_m + TINY_M < start_m < end_m - TINY_M]
        for start_m, stop_m in zip([run_m, *cuts_m], [*cuts_m, end_m], strict=True):
            key = self.at(start_m).key
            self._remember(_Entry(now, key, start_m, stop_m - start_m, is_gap=True))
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
        entries = self._entries
        self._entries = deque()
        for entry in (part for whole in entries for part in _split_gap(whole, from_m)):
            if entry.coil_key == source and entry.run_m + entry.length_m / 2 >= from_m:
                self._add(entry, -1)
                self._remember(replace(entry, coil_key=target))
            else:
                self._entries.append(entry)
        moved = []
        for defect in [
            d for d in self._defects.values() if d.coil_key == source and d.run_m >= from_m
        ]:
            moved.append(
                replace(defect, coil_key=target, position_m=max(defect.run_m - start_m, 0.0))
            )
            self.count(DefectChange(moved[-1], (defect,)))
        return MovedStrip(source, target, from_m, start_m), moved

    def freeze(self, run_m: float) -> None:
        """Fixes the strip up to this run to its coils, because it is in a finished session."""
        self.movable_from_m = max(self.movable_from_m, run_m)
        self._entries.clear()
        self._defects.clear()

    def _remember(self, entry: _Entry) -> None:
        self._add(entry, 1)
        self._entries.append(entry)
        while entry.time - self._entries[0].time > _MOVABLE_S:
            if self._entries[0].run_m + self._entries[0].length_m > self.keep_movable_from_m:
                break
            oldest = self._entries.popleft()
            self.movable_from_m = max(self.movable_from_m, oldest.run_m + oldest.length_m)

    def _add(self, entry: _Entry, sign: int) -> None:
        coil = self.coils[entry.coil_key]
        length_m = sign * entry.length_m * self._share
        if entry.is_gap:
            self.update(coil.key, gap_m=_rounded(coil.gap_m + length_m))
            return
        products = coil.products_m
        product = entry.product
        if product and (product in products or len(products) < _MAX_PRODUCTS):
            products = {**products, product: products.get(product, 0.0) + sign * entry.length_m}
        self.update(
            coil.key,
            inspected_m=_rounded(coil.inspected_m + length_m),
            strip_mm2=_rounded(coil.strip_mm2 + sign * entry.strip_mm2),
            defect_mm2=_rounded(coil.defect_mm2 + sign * entry.defect_mm2),
            products_m=products,
        )

    def _count(self, defect: Defect, sign: int) -> None:
        coil = self.coils.get(defect.coil_key)
        if coil is None or not defect.counts:
            return
        counts = coil.rule_counts
        if self._station.quality.products:
            counter = Counter(coil.rule_counts)
            counter.update(dict.fromkeys(matching_rules(defect, self._station), sign))
            counts = dict(counter)
        critical = coil.critical + sign * defect.critical
        self.update(coil.key, defects=coil.defects + sign, critical=critical, rule_counts=counts)


def stretch_on(coil: Coil, run_m: float, length_m: float) -> Stretch:
    # Rounded, so that a frame which starts a coil or a subgroup is not slightly before it.
    return Stretch(coil.id, max(round(run_m - coil.start_run_m, 6), 0.0), run_m, length_m)


def _split_gap(entry: _Entry, at_m: float) -> list[_Entry]:
    end_m = entry.run_m + entry.length_m
    if not (entry.is_gap and entry.run_m < at_m < end_m):
        return [entry]
    before = replace(entry, length_m=at_m - entry.run_m)
    return [before, replace(entry, run_m=at_m, length_m=end_m - at_m)]


def _rounded(total: float) -> float:
    """Makes a total exactly zero once all that was added has been taken away again."""
    return total if total > TINY_M else 0.0
