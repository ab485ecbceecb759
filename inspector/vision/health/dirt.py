"""Finds the streaks of dirt on a camera, which stay in the same columns from coil to coil."""

from dataclasses import dataclass, replace

import numpy as np

from inspector.domain.findings import Findings
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Floats, spans_of
from inspector.vision.health.lanes import running_median

# A streak's contrast is a share of the grey around it, as the mean of two adjacent columns.
# The pixels of a real sensor differ by up to about 6%, but only one at a time.
MIN_CONTRAST = 0.04
# Streaky steel has such contrasts by chance. So a streak also needs this many times the median.
MIN_TO_USUAL_CONTRAST = 6
MIN_LASTING_SHARE = 0.7  # Until it is reported, a streak must keep this much of what it needs.
GONE_CONTRAST = 0.02
MIN_COILS = 3
MAX_COIL_M = 2000  # This much strip counts as another coil, because a line may give no coil ids.
BLOCK_ROWS = 8192  # Streaks are looked for in the mean of this many rows.
MIN_BLOCK_ROWS = 512  # The tail of a coil makes a shorter block.
CLEAN_BLOCKS = 2  # A reported streak has gone once it is missing from this many blocks in a row.
MAX_STREAKS = 32
EDGE_ZONE_PX = 32  # The edges of coils of one width lie in the same columns, and look different.
SURROUND_PX = 48  # The median up to this far at each side is the grey around a column.
SURROUND_STEP_PX = 4
MIN_GREY = 24  # In darker steel, one grey level is a streak.


@dataclass(frozen=True)
class Streak:
    """Is a few columns that have been darker or brighter than their sides. It is saved."""

    first: int
    stop: int
    is_dark: bool
    last_coil: int
    counted_at_m: float  # The run at which `coils` last rose.
    coils: int = 1
    clean_blocks: int = 0

    @property
    def is_reported(self) -> bool:
        return self.coils >= MIN_COILS


class DirtMonitor:
    """Follows one camera's streaks. It is not thread-safe.

    `warning` is the detail of `Fault.CAMERA_DIRTY`, or None. A roll that scratches every coil
    looks the same as dirt, so the marks on a streak stay.
    """

    def __init__(self, columns: int, mm_per_column: float, saved: tuple[Streak, ...]) -> None:
        self.streaks = saved
        self._mm_per_column = mm_per_column
        self._sums = np.zeros(columns, np.float32)
        self._frames = np.zeros(columns, np.float32)  # That had strip in each column.
        self._rows = 0
        self._coil = 0
        self.warning = self._describe()

    def add(self, findings: Findings, coil: int, run_m: float) -> None:
        """Takes a frame whose camera was seeing."""
        if coil != self._coil or self._rows >= BLOCK_ROWS:
            self._end_block(run_m)
            self._coil = coil
        if findings.profile is None:
            return
        left, right = findings.strip_columns
        first = left + EDGE_ZONE_PX
        stop = max(right - EDGE_ZONE_PX, 0)
        self._sums[first:stop] += findings.profile[first:stop]
        self._frames[first:stop] += 1
        self._rows += findings.shape[0]

    def _end_block(self, run_m: float) -> None:
        if self._rows >= MIN_BLOCK_ROWS and self._frames.any():
            self._follow(self._contrast(), run_m)
            self.warning = self._describe()
        self._sums[:] = 0
        self._frames[:] = 0
        self._rows = 0

    def _contrast(self) -> Floats:
        """Returns each column's contrast with its surround. It is NaN where that is not known."""
        on_strip = np.flatnonzero(2 * self._frames > self._frames.max())
        columns = slice(on_strip[0], on_strip[-1] + 1)
        grey = self._sums[columns] / np.maximum(self._frames[columns], 1)
        # A median follows a step between two segments of a sensor, which is no streak.
        surround = running_median(grey, reach=SURROUND_PX, step=SURROUND_STEP_PX)
        single = grey / np.where(surround >= MIN_GREY, surround, np.nan) - 1
        contrast = np.full(len(self._sums), np.nan, np.float32)
        contrast[columns][:-1] = (single[:-1] + single[1:]) / 2
        return contrast

    def _follow(self, contrast: Floats, run_m: float) -> None:
        known = np.abs(contrast[~np.isnan(contrast)])
        if not known.size:
            return
        needed = max(MIN_CONTRAST, MIN_TO_USUAL_CONTRAST * float(np.median(known)))
        followed = (self._followed(streak, contrast, needed, run_m) for streak in self.streaks)
        streaks = [streak for streak in followed if streak]
        is_free = np.ones(len(contrast), bool)
        for streak in streaks:
            is_free[streak.first : streak.stop] = False
        found = [
            Streak(first, stop, is_dark=sign < 0, last_coil=self._coil, counted_at_m=run_m)
            for sign in (-1, 1)
            for first, stop in spans_of(sign * contrast >= needed)
            if is_free[first:stop].all()
        ]
        # A sensor's many weak pixels must not crowd out a strong streak.
        reported = [streak for streak in streaks if streak.is_reported]
        others = [streak for streak in streaks + found if not streak.is_reported]
        others.sort(key=lambda streak: -np.fmax(_own_contrast(streak, contrast), 0).max())
        self.streaks = (*reported, *others)[:MAX_STREAKS]

    def _followed(
        self, streak: Streak, contrast: Floats, needed: float, run_m: float
    ) -> Streak | None:
        """Returns the streak after this block, or None if it has gone."""
        own = _own_contrast(streak, contrast)
        if np.isnan(own).any():
            return streak  # The strip does not reach these columns now.
        if streak.is_reported:
            clean_blocks = streak.clean_blocks + 1 if own.max() < GONE_CONTRAST else 0
            return (
                replace(streak, clean_blocks=clean_blocks) if clean_blocks < CLEAN_BLOCKS else None
            )
        if own.max() < MIN_LASTING_SHARE * needed:
            return None
        is_new_coil = self._coil != streak.last_coil or run_m - streak.counted_at_m > MAX_COIL_M
        if not is_new_coil or own.max() < needed:
            return streak
        # Only the columns that every coil has shown are the streak.
        shown = streak.first + np.flatnonzero(own >= needed)
        first = int(shown[0])
        stop = int(shown[-1]) + 1
        return Streak(first, stop, streak.is_dark, self._coil, run_m, coils=streak.coils + 1)

    def _describe(self) -> Message | None:
        reported = [streak for streak in self.streaks if streak.is_reported]
        if not reported:
            return None
        column = (reported[0].first + reported[0].stop) // 2
        detail = Message.of(Code.STREAK, column=column, across_mm=column * self._mm_per_column)
        if len(reported) == 1:
            return detail
        return Message.of(Code.STREAK_AND_MORE, detail=detail, count=len(reported))


def _own_contrast(streak: Streak, contrast: Floats) -> Floats:
    """Returns the contrast of a streak's columns. It is positive where they show the streak."""
    own = contrast[streak.first : streak.stop]
    return -own if streak.is_dark else own
