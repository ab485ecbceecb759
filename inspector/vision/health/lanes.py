"""Measures the brightness, grain and sharpness of an image, lane by lane."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from inspector.domain.findings import LaneMeasures
from inspector.domain.pixels import Floats, Pixels
from inspector.vision.exposure import WHITE

BAND_ROWS = 4  # Rows are added in bands, which halves the sensor's noise.
MAX_BANDS = 32
MAX_LANES = 32
MIN_LANE_PX = 48
MIN_COLUMNS = 128  # A narrower image has one lane, of which only the brightness is measured.
COARSE_PX = 8
EDGE_MARGIN_PX = 12  # The slope of the strip's edge is not grain.
ROUNDING_GRAIN = 0.3  # Rounding to whole grey levels gives this much grain to any smooth slope.
MIN_CONTRAST = 0.1
CELL_PX = 4
STACK_CELLS = 4  # This many cells, one below another, make a stack.
MAX_STACKS = 16
SHAPE_CELLS = 6
MAX_CELL_NOISE = 1.5  # A sensor's noise of 5 grey levels gives about 1.35, with or without JPEG.
MAX_GRAIN_TO_DETAIL = 2.0


class Bands:
    """Holds a sample of an image's rows. Each row of `sums` is the sum of four adjacent rows."""

    def __init__(self, image: Pixels) -> None:
        count = min(len(image) // BAND_ROWS, MAX_BANDS)
        step = len(image) // count
        first, second, third, fourth = (image[row::step][:count] for row in range(BAND_ROWS))
        self.sums = cv2.add(
            cv2.add(first, second, dtype=cv2.CV_16S), cv2.add(third, fourth, dtype=cv2.CV_16S)
        )
        self.profile = _column_means(self.sums)

    def contrast(self, distance_px: int) -> Floats:
        """Returns how far each column differs from the two columns at this distance from it.

        The result is in grey levels. It leaves out at least `COARSE_PX` columns at each side.
        """
        start = max(distance_px, COARSE_PX)
        stop = self.sums.shape[1] - start
        middle = self.sums[:, start:stop]
        left = self.sums[:, start - distance_px : stop - distance_px]
        right = self.sums[:, start + distance_px : stop + distance_px]
        return _column_means(cv2.absdiff(cv2.add(left, right), cv2.add(middle, middle)))

    def white_share(self) -> Floats:
        """Returns the share of each column that is white."""
        white = self.sums >= WHITE * BAND_ROWS
        if not white.any():
            return np.zeros_like(self.profile)
        return np.asarray(white.mean(axis=0, dtype=np.float32))


@dataclass(frozen=True, eq=False)
class MiddleScale:
    """Holds contrasts of each lane, in grey levels, at a scale that JPEG hardly changes.

    `detail` is over 4 pixels and `shape` is over 24. Both count only what goes on along the strip
    for 16 rows. `noise` is what does not, and it has been taken out of both.
    """

    detail: Floats
    shape: Floats
    noise: Floats


def measure_middle_scale(image: Pixels, lanes: LaneMeasures) -> MiddleScale | None:
    """Measures the same lanes again, or returns None if the image is too small."""
    stack_rows = STACK_CELLS * CELL_PX
    count = min(len(image) // stack_rows, MAX_STACKS)
    first = lanes.columns(0)[0]
    width = len(lanes.brightness) * lanes.width_px // CELL_PX
    if not count or width < 3 * SHAPE_CELLS:
        return None
    step = len(image) // count
    sample = image[: count * step, first : first + width * CELL_PX].reshape(count, step, -1)
    rows = sample[:, :stack_rows].reshape(count * stack_rows, -1).astype(np.float32)
    cells = cv2.resize(rows, (width, count * STACK_CELLS), interpolation=cv2.INTER_AREA)
    even = cells[0::STACK_CELLS] + cells[2::STACK_CELLS]
    odd = cells[1::STACK_CELLS] + cells[3::STACK_CELLS]
    starts = np.arange(len(lanes.brightness)) * lanes.width_px // CELL_PX

    def contrast(stacks: Floats, distance: int) -> Floats:
        sides = stacks[:, : -2 * distance] + stacks[:, 2 * distance :]
        inner = np.abs(sides - 2 * stacks[:, distance:-distance]).mean(axis=0) / STACK_CELLS
        columns = np.concatenate([inner[:distance], inner, inner[-distance:]])
        return np.asarray(np.add.reduceat(columns[:width], starts) / (lanes.width_px / CELL_PX))

    # Noise is as strong in the difference of the cells as in their sum. The steel's streaks cancel.
    noise = contrast(even - odd, 1)

    def contrast_above_noise(distance: int) -> Floats:
        return np.asarray(np.sqrt(np.maximum(contrast(even + odd, distance) ** 2 - noise**2, 0)))

    return MiddleScale(
        detail=contrast_above_noise(1), shape=contrast_above_noise(SHAPE_CELLS), noise=noise
    )


def without_false_grain(lanes: LaneMeasures, middle: MiddleScale) -> LaneMeasures:
    """Limits each lane's grain by its detail, because noise looks like grain after JPEG."""
    not_from_sensor = np.maximum(middle.noise**2 - MAX_CELL_NOISE**2, 0)
    max_grain = MAX_GRAIN_TO_DETAIL * np.sqrt(middle.detail**2 + 4 * not_from_sensor)
    grain = np.minimum(lanes.grain, max_grain)
    sharpness = lanes.sharpness * grain / np.maximum(lanes.grain, 1e-6)
    return replace(
        lanes,
        grain=grain,
        sharpness=sharpness,
        median_grain=median(grain),
        median_sharpness=median(sharpness),
    )


def lane_layout(columns: int) -> tuple[int, int]:
    """Returns how many lanes an image has, and their width. The first starts at `COARSE_PX`."""
    count = min((columns - 2 * COARSE_PX) // MIN_LANE_PX, MAX_LANES)
    return count, (columns - 2 * COARSE_PX) // count


def measure_lanes(bands: Bands, left: int, right: int) -> LaneMeasures | None:
    """Measures the lanes between the strip's edges, or returns None if there is none."""
    columns = len(bands.profile)
    count, width = lane_layout(columns)
    first = math.ceil((left + EDGE_MARGIN_PX) / width) if left else 0
    stop = (right - EDGE_MARGIN_PX - 2 * COARSE_PX) // width if right < columns else count
    if stop <= first:
        return None

    def by_lane(values: Floats) -> Floats:
        lanes = values[first * width : stop * width].reshape(-1, width)
        return np.asarray(lanes.sum(axis=1) / width)

    brightness = by_lane(bands.profile[COARSE_PX:])
    finest = by_lane(bands.contrast(1))
    fine = by_lane(bands.contrast(2))
    coarse = by_lane(bands.contrast(COARSE_PX))
    # A sensor's noise has the same contrast at every distance, so the difference removes it.
    grain = np.sqrt(np.maximum(fine**2 - finest**2 - ROUNDING_GRAIN**2, 0))
    sharpness = grain / np.maximum(coarse, MIN_CONTRAST)
    return LaneMeasures(
        count=count,
        start_px=COARSE_PX,
        width_px=width,
        on_strip=slice(first, stop),
        brightness=brightness,
        contrast=fine,
        grain=grain,
        sharpness=sharpness,
        white_share=by_lane(bands.white_share()[COARSE_PX:]),
        median_brightness=median(brightness),
        median_contrast=median(fine),
        median_grain=median(grain),
        median_sharpness=median(sharpness),
        has_grain=True,
    )


def measure_small_image(image: Pixels, left: int, right: int) -> LaneMeasures | None:
    """Measures only the brightness of the strip, as one lane."""
    if right <= left:
        return None
    brightness = float(cv2.mean(image[:, left:right])[0])
    nothing = np.zeros(1, np.float32)
    return LaneMeasures(
        count=1,
        start_px=0,
        width_px=image.shape[1],
        on_strip=slice(0, 1),
        brightness=np.array([brightness], np.float32),
        contrast=nothing,
        grain=nothing,
        sharpness=nothing,
        white_share=nothing,
        median_brightness=brightness,
        median_contrast=0.0,
        median_grain=0.0,
        median_sharpness=0.0,
        has_grain=False,
    )


def brightness_beside(brightness: Floats) -> Floats:
    """Returns, for each place, the lower of the peak to its left and the peak to its right."""
    from_left = np.maximum.accumulate(brightness)
    from_right = np.maximum.accumulate(brightness[::-1])[::-1]
    return np.asarray(np.minimum(from_left, from_right))


def median(values: Floats) -> float:
    """Returns the middle value. For a few values this is much faster than `np.median`."""
    return float(sorted(values.tolist())[len(values) // 2])


def running_median(values: Floats, *, reach: int, step: int) -> Floats:
    """Returns the median of every `step`-th value up to `reach` at each side. It keeps a step."""
    windows = sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1)
    samples = np.sort(windows[:, ::step], axis=1)
    return np.asarray(samples[:, samples.shape[1] // 2])


def _column_means(sums: Pixels) -> Floats:
    totals = cv2.reduce(sums, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)[0]
    return np.asarray(totals / (len(sums) * BAND_ROWS))
