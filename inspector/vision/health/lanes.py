"""Measures the brightness, grain and sharpness of a picture, lane by lane."""

import cv2
import numpy as np

from inspector.domain.findings import LaneMeasures
from inspector.domain.pixels import Floats, Pixels

BAND_ROWS = 4  # Rows are added in bands, which halves the sensor's noise.
MAX_BANDS = 32
MAX_LANES = 32
MIN_LANE_PX = 48
MIN_COLUMNS = 128  # A narrower picture has one lane, of which only the brightness is measured.
WHITE = 250
COARSE_PX = 8
EDGE_MARGIN_PX = 12  # The slope of the strip's edge is not grain.
ROUNDING_GRAIN = 0.3  # Rounding to whole grey levels gives this much grain to any smooth slope.
MIN_CONTRAST = 0.1


class Bands:
    """This is a sample of a picture's rows. Each row of `sums` is the sum of four adjacent rows."""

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


def measure_lanes(bands: Bands, left: int, right: int) -> LaneMeasures | None:
    """Measures the lanes between the strip's edges, or returns None if there is none."""
    columns = len(bands.profile)
    count = min((columns - 2 * COARSE_PX) // MIN_LANE_PX, MAX_LANES)
    width = (columns - 2 * COARSE_PX) // count
    first = -(-(left + EDGE_MARGIN_PX) // width) if left else 0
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


def measure_small_picture(image: Pixels, left: int, right: int) -> LaneMeasures | None:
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


def median(values: Floats) -> float:
    """Returns the middle value. For a few values this is much faster than `np.median`."""
    return float(sorted(values.tolist())[len(values) // 2])


def _column_means(sums: Pixels) -> Floats:
    totals = cv2.reduce(sums, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32F)[0]
    return np.asarray(totals / (len(sums) * BAND_ROWS))
