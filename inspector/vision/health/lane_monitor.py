"""Follows a camera's lanes from frame to frame, and decides when a symptom is a fault."""

import math
from dataclasses import dataclass

import numpy as np

from inspector.domain.findings import ImageFault, LaneMeasures
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Floats, Mask, Span
from inspector.vision.health.decline import DeclineMonitor
from inspector.vision.health.exposure_change import follow, with_brightening
from inspector.vision.health.reference import BRIGHTNESS, Levels, SavedLanes
from inspector.vision.health.symptoms import (
    BLUR,
    COLUMN_CODES,
    DARK,
    FAULTS,
    IMAGE_CODES,
    RECOVERY_MARGIN,
    LaneComparison,
    levels_of,
)

FRAME_ROWS = 256  # A shorter image counts as part of a frame, and a longer one as one frame.
COIL_REFERENCE_FRAMES = 32
CAMERA_REFERENCE_FRAMES = 256
# A symptom must last this many rows, because a defect can look the same for a short time.
MIN_WHOLE_FAULT_ROWS = 2 * FRAME_ROWS
MIN_LANE_FAULT_ROWS = 3 * FRAME_ROWS
MIN_GROSS_BLUR_ROWS = FRAME_ROWS // 2  # One image of this many rows confirms a gross blur.
MAX_STEADY_SPREAD = 0.12  # Frames that differ more than this may be unrelated images.
UNSTEADY_FACTOR = 2  # With such frames, a symptom must last this many times as long.
FIRST_SPREAD = 0.4  # This is assumed until frames have been compared.
MAX_VARIANCE_FRAMES = 256


@dataclass(frozen=True)
class LaneResult:
    """Holds the worst symptom of one frame's lanes as `fault`, if there is any.

    `is_confirmed` says whether the symptom has lasted long enough. `blind_columns` is empty if it
    covers most of the strip.
    """

    fault: ImageFault | None = None
    is_confirmed: bool = False
    blind_columns: tuple[Span, ...] = ()
    dark_columns: tuple[Span, ...] = ()


HEALTHY = LaneResult()


class LaneMonitor:
    """Compares lanes with two references: one for the camera, and one for the current coil.

    Only frames with no symptom are learnt. It is not thread-safe.
    """

    def __init__(self, lane_count: int, saved: SavedLanes, *, may_be_close_ups: bool) -> None:
        self._may_be_close_ups = may_be_close_ups
        self.has_fault = saved.has_fault  # The owner sets it once it has reported the fault.
        self.decline = DeclineMonitor(lane_count, saved.dim_coils)
        self._camera = Levels(lane_count, saved.camera)
        self._coil = Levels(lane_count, saved.coil)
        self._coil_is_new = saved.coil_is_new
        self._exposure_change = saved.exposure_change
        self._variance = saved.variance if saved.variance_frames else FIRST_SPREAD**2
        self._variance_frames = max(saved.variance_frames, 1)
        self._suspect_rows = np.zeros((len(FAULTS), lane_count))
        if np.shape(saved.suspect_rows) == self._suspect_rows.shape:
            self._suspect_rows[:] = saved.suspect_rows
        self._is_suspect = bool(self._suspect_rows.any())
        self._had_symptom = False
        self._last_log_brightness = np.zeros(lane_count)
        self._last_lanes = slice(0, 0)

    def saved(self) -> SavedLanes:
        suspect_rows = tuple(tuple(row) for row in self._suspect_rows.tolist())
        return SavedLanes(
            camera=self._camera.saved(),
            coil=self._coil.saved(),
            variance=self._variance,
            variance_frames=self._variance_frames,
            suspect_rows=suspect_rows if self._is_suspect else (),
            has_fault=self.has_fault,
            coil_is_new=self._coil_is_new,
            dim_coils=self.decline.dim_coils,
            exposure_change=self._exposure_change,
        )

    @property
    def is_getting_dark(self) -> bool:
        return self.decline.warning is Code.GETTING_DARKER or bool(
            np.count_nonzero(self._suspect_rows[DARK])
        )

    def allow_new_surface(self) -> None:
        """Lets the next frame start a new coil reference. A fault has to end first."""
        self._coil_is_new = True

    def expect_brightening(self, brightening: float) -> None:
        self._exposure_change = with_brightening(self._exposure_change, brightening)

    def check(self, lanes: LaneMeasures, rows: int, *, may_learn: bool) -> LaneResult:
        """Compares one frame with the references."""
        levels = levels_of(lanes)
        on_strip = lanes.on_strip
        if self._coil_is_new and not self.has_fault:
            self._start_coil(on_strip)
        if self._exposure_change and may_learn:
            self._exposure_change = follow(
                self._exposure_change, levels, on_strip, coil=self._coil, camera=self._camera
            )
        comparison = LaneComparison(
            lanes,
            from_coil=self._coil.change(levels, on_strip),
            from_camera=self._camera.change(levels, on_strip),
            spread=math.sqrt(self._variance),
            may_be_close_up=self._may_be_close_ups,
        )
        rows = min(rows, FRAME_ROWS)
        symptoms = comparison.symptoms()
        has_symptom = bool(np.count_nonzero(symptoms))
        # A step of exposure, or into or out of a symptom, says nothing of how the strip varies.
        if may_learn and has_symptom == self._had_symptom and not self._exposure_change:
            self._learn_spread(levels, on_strip)
        self._had_symptom = has_symptom
        result = HEALTHY
        if has_symptom or self._is_suspect:
            result = self._follow(comparison, symptoms, rows)
        if may_learn and not has_symptom and not self.has_fault:
            self._learn(comparison, levels, rows / FRAME_ROWS)
        self._last_log_brightness[on_strip] = levels[BRIGHTNESS]
        self._last_lanes = on_strip
        return result

    @property
    def _is_steady(self) -> bool:
        return self._variance < MAX_STEADY_SPREAD**2

    def _start_coil(self, lanes: slice) -> None:
        self._coil_is_new = False
        self._coil.clear()
        self._suspect_rows[:, : lanes.start] = 0
        self._suspect_rows[:, lanes.stop :] = 0
        self._last_lanes = slice(0, 0)
        self.decline.start_coil()

    def _follow(self, comparison: LaneComparison, symptoms: Mask, rows: int) -> LaneResult:
        """Counts the rows for which each lane has had each symptom."""
        lanes = comparison.lanes
        not_recovered = comparison.symptoms(RECOVERY_MARGIN)
        counts = self._suspect_rows[:, lanes.on_strip] * not_recovered + rows * symptoms
        counts = np.minimum(counts, UNSTEADY_FACTOR * MIN_LANE_FAULT_ROWS)
        # A lane that is off the strip keeps its count, since a dim side can pass for an edge.
        self._suspect_rows[:, lanes.on_strip] = counts
        self._is_suspect = bool(np.count_nonzero(self._suspect_rows))
        if not np.count_nonzero(counts):
            return HEALTHY

        suspect = counts > 0
        is_whole = 2 * np.count_nonzero(suspect.any(axis=0)) > len(lanes.brightness)
        min_rows = MIN_WHOLE_FAULT_ROWS if is_whole else MIN_LANE_FAULT_ROWS
        if not (self._is_steady or self.has_fault):
            min_rows *= UNSTEADY_FACTOR
        confirmed = counts >= min_rows
        if rows >= MIN_GROSS_BLUR_ROWS and comparison.is_grossly_blurred():
            confirmed[BLUR] = True
        is_confirmed = bool(np.count_nonzero(confirmed))
        reported = confirmed if is_confirmed else suspect
        kind = int(reported.any(axis=1).argmax())  # This is the first symptom that any lane has.
        spans = _spans(lanes, suspect[kind])
        if is_whole:
            detail = Message(IMAGE_CODES[kind])
        else:
            detail = Message.of(COLUMN_CODES[kind], first=spans[0][0], last=spans[-1][1])
        return LaneResult(
            ImageFault(FAULTS[kind], detail),
            is_confirmed,
            blind_columns=() if is_whole else _spans(lanes, suspect.any(axis=0)),
            dark_columns=_spans(lanes, symptoms[DARK]),
        )

    def _learn(self, comparison: LaneComparison, levels: Floats, weight: float) -> None:
        on_strip = comparison.lanes.on_strip
        coil_frames = COIL_REFERENCE_FRAMES if self._is_steady else CAMERA_REFERENCE_FRAMES
        if self._coil.learn(levels, on_strip, weight, coil_frames):
            self._camera.learn(levels, on_strip, weight, CAMERA_REFERENCE_FRAMES)
        if not self._may_be_close_ups:
            self.decline.add(comparison, weight)

    def _learn_spread(self, levels: Floats, lanes: slice) -> None:
        """Learns how much the brightness changes from one frame to the next."""
        first = max(lanes.start, self._last_lanes.start)
        stop = min(lanes.stop, self._last_lanes.stop)
        if stop <= first:
            return
        brightness = levels[BRIGHTNESS, first - lanes.start : stop - lanes.start]
        change = brightness - self._last_log_brightness[first:stop]
        variance = float(change @ change) / len(change) / 2
        self._variance_frames = min(self._variance_frames + 1, MAX_VARIANCE_FRAMES)
        self._variance += (variance - self._variance) / self._variance_frames


def _spans(lanes: LaneMeasures, chosen: Mask) -> tuple[Span, ...]:
    """Returns the columns of the chosen lanes. Adjacent lanes make one span."""
    spans: list[Span] = []
    for index in np.flatnonzero(chosen).tolist():
        left, right = lanes.columns(index)
        if spans and spans[-1][1] == left:
            left = spans.pop()[0]
        spans.append((left, right))
    return tuple(spans)
