"""Finds marks that repeat along the strip, as those of a damaged roll do."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.domain.pixels import Floats

_BAND_MM = 30.0  # The marks of one roll lie within a band this wide.
_MIN_PERIOD_M = 0.15
_MAX_PERIOD_M = 16.0
_PERIOD_STEP_M = 0.002
_PERIOD_TOLERANCE = 0.01
_ROLL_TOLERANCE = 0.02
_NEIGHBOURS = 8  # Each mark is paired with this many later ones.
_MIN_REPEATS = 5
_MAX_CHANCE = 1e-8  # This holds for one band, period and coil, and there are very many of those.
_MIN_SHARE_OF_BEST = 0.6  # A shorter period wins if it has this share of the best one's pairs.


@dataclass(frozen=True)
class Repeat:
    period_m: float
    across_mm: float
    side: str
    count: int
    coils: int = 1

    def describe(self, rolls_mm: Mapping[str, float]) -> str:
        """Describes the repeat, and names the rolls whose diameters fit it."""
        diameter_mm = 1000 * self.period_m / math.pi
        misfits = {name: abs(mm / diameter_mm - 1) for name, mm in rolls_mm.items()}
        fitting = [name for name, misfit in misfits.items() if misfit <= _ROLL_TOLERANCE]
        fitting.sort(key=lambda name: misfits[name])
        rolls = " or ".join(f"{name} ({rolls_mm[name]:g} mm)" for name in fitting)
        if not rolls:
            rolls = f"a roll of {diameter_mm:.0f} mm"
        coils = "1 coil" if self.coils == 1 else f"{self.coils} coils"
        return (
            f"A mark repeats every {self.period_m:.3f} m on the {self.side} side, "
            f"{self.across_mm:.0f} mm from the left edge: {self.count} times on {coils}. "
            f"That fits {rolls}."
        )


class _Period(NamedTuple):
    length_m: float
    pairs: int


def find_repeats(coil_sides: Iterable[tuple[str, Floats, Floats]]) -> list[Repeat]:
    """Returns the repeats, commonest first.

    Each side of each coil is given by its name, and its defects' places along and across.
    """
    found: list[Repeat] = []
    for side, position_m, across_mm in coil_sides:
        for repeat in _repeats_on(side, position_m, across_mm):
            _add_or_merge(found, repeat)
    return sorted(found, key=lambda repeat: -repeat.count)


def _add_or_merge(found: list[Repeat], repeat: Repeat) -> None:
    for index, known in enumerate(found):
        is_same_period = abs(known.period_m / repeat.period_m - 1) < _PERIOD_TOLERANCE
        if known.side == repeat.side and is_same_period:
            found[index] = replace(known, count=known.count + repeat.count, coils=known.coils + 1)
            return
    found.append(repeat)


def _repeats_on(side: str, position_m: Floats, across_mm: Floats) -> Iterator[Repeat]:
    half_mm = _BAND_MM / 2  # Bands overlap by half, so that no roll's marks fall between two.
    found = []
    for middle_mm in np.unique(across_mm // half_mm) * half_mm:
        inside = (across_mm >= middle_mm - half_mm) & (across_mm < middle_mm + half_mm)
        if inside.sum() <= _MIN_REPEATS:
            continue
        if period := _period(np.sort(position_m[inside])):
            place_mm = float(np.median(across_mm[inside]))
            found.append(Repeat(period.length_m, place_mm, side, count=period.pairs + 1))
    periods_m: list[float] = []
    for repeat in sorted(found, key=lambda repeat: -repeat.count):
        # One roll shows in two bands. Where marks are missed, it shows at multiples of its period.
        if not any(_is_multiple(repeat.period_m, period_m) for period_m in periods_m):
            periods_m.append(repeat.period_m)
            yield repeat


def _is_multiple(length_m: float, period_m: float) -> bool:
    turns = length_m / period_m
    return abs(turns - max(round(turns), 1)) < _PERIOD_TOLERANCE


def _period(position_m: Floats) -> _Period | None:
    """Returns the shortest distance that is far commoner between marks than those near it."""
    is_own_mark = np.diff(position_m, prepend=-1) > _MIN_PERIOD_M / 2  # Others are parts of one.
    position_m = position_m[is_own_mark]
    apart_m = np.concatenate([position_m[n:] - position_m[:-n] for n in range(1, _NEIGHBOURS + 1)])
    apart_m = np.sort(apart_m[apart_m < 1.5 * _MAX_PERIOD_M])
    tried_m = apart_m[(apart_m >= _MIN_PERIOD_M) & (apart_m <= _MAX_PERIOD_M)]
    _, distinct = np.unique(np.round(tried_m / _PERIOD_STEP_M), return_index=True)
    tried_m = tried_m[distinct]
    slack_m = 0.006 + 0.002 * tried_m
    surroundings_m = np.maximum(0.4 * tried_m, 8 * slack_m)

    def pairs_within(reach_m: Floats) -> Floats:
        ends = apart_m.searchsorted(tried_m + reach_m)
        return np.asarray(ends - apart_m.searchsorted(tried_m - reach_m))

    pairs = pairs_within(slack_m)
    expected = (pairs_within(surroundings_m) - pairs + 1) * slack_m / (surroundings_m - slack_m)
    # This is Chernoff's bound on a Poisson count.
    surprise = pairs * np.log(pairs / expected) - pairs + expected
    is_real = (pairs >= _MIN_REPEATS) & (pairs > 2 * expected) & (surprise > -math.log(_MAX_CHANCE))
    if not is_real.any():
        return None
    best = np.flatnonzero(is_real & (pairs >= _MIN_SHARE_OF_BEST * pairs[is_real].max()))[0]
    tolerance_m = 2 * slack_m[best]
    matching_m = apart_m[np.abs(apart_m - tried_m[best]) <= tolerance_m]
    period_m = float(np.median(matching_m))
    # A roll's marks also come three in a row. Pairs that have this distance by chance do not.
    if _count_middle_marks(position_m, period_m, tolerance_m) < 2:
        return None
    return _Period(period_m, len(matching_m))


def _count_middle_marks(position_m: Floats, period_m: float, tolerance_m: float) -> int:
    """Counts the marks that have another one period before them, and one period after them."""
    has_both = np.ones(len(position_m), bool)
    for due_m in (position_m - period_m, position_m + period_m):
        first = position_m.searchsorted(due_m - tolerance_m)
        last = position_m.searchsorted(due_m + tolerance_m)
        has_both &= last > first
    return int(has_both.sum())
