"""Measures how far the strip has moved between two overlapping images of an area camera."""

from functools import cached_property

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels
from inspector.vision.exposure import MAX_DARK_GREY

_STRIPES = 32
MIN_OVERLAP_ROWS = 24
_SMOOTH_ROWS = 3
_BACKGROUND_ROWS = 15
_MAX_LEVEL = 15.0  # One strong mark, or dirt on the lens, must not outweigh the texture.
_PACKED_STEPS = 8
_MIN_SCORE = 0.3
_MIN_SIGNIFICANCE = 7.0
_MIN_STILL_SCORE = 0.75
_STILL_ROWS = 2
_RIVAL_SHARE = 0.75
_MIN_DETAIL = 0.15
_MIN_DETAIL_TO_NOISE = 1.2
_MEDIAN_TO_SIGMA = 1.48  # This turns a median absolute deviation into a standard deviation.
_MAX_EXPECTED_ERROR = 0.2  # This is a share of the expected shift.


class Pattern:
    """Holds an image's fine detail along the strip, as the means of a few wide stripes."""

    def __init__(self, levels: Floats, noise: float, *, is_dark: bool = False) -> None:
        self.is_dark = is_dark  # It shows only the sensor.
        self.levels = levels
        self._noise = noise

    @classmethod
    def of(cls, image: Pixels) -> "Pattern":
        rows, columns = image.shape
        stripe_px = max(columns // _STRIPES, 1)
        stripes = min(columns, _STRIPES)
        sums = cv2.reduce(
            np.ascontiguousarray(image[:, : stripes * stripe_px]).reshape(
                rows * stripes, stripe_px
            ),
            1,
            cv2.REDUCE_SUM,
            dtype=cv2.CV_32F,
        )
        means = sums.reshape(rows, stripes) / stripe_px
        levels = cv2.blur(means, (1, _SMOOTH_ROWS)) - cv2.blur(means, (1, _BACKGROUND_ROWS))
        levels -= levels.mean(axis=1, keepdims=True)  # A flickering lamp changes whole rows.
        np.clip(levels, -_MAX_LEVEL, _MAX_LEVEL, out=levels)
        sample = image[:: max(rows // 16, 1)]
        pixel_noise = 0.0
        if columns > 1:
            pixel_noise = cv2.mean(cv2.absdiff(sample[:, 1:], sample[:, :-1]))[0]
        return cls(
            levels,
            noise=pixel_noise / (stripe_px * _SMOOTH_ROWS) ** 0.5,
            is_dark=bool(means.max() < MAX_DARK_GREY),
        )

    @classmethod
    def unpacked(cls, packed: bytes) -> "Pattern":
        steps = np.frombuffer(packed[1:], np.int8).reshape(-1, packed[0])
        return cls(steps.astype(np.float32) / _PACKED_STEPS, noise=0.0)

    @cached_property
    def packed(self) -> bytes:
        """Returns the form that is saved: a byte for the number of stripes, and then the levels."""
        steps = np.rint(self.levels * _PACKED_STEPS).astype(np.int8)
        return bytes([self.levels.shape[1]]) + bytes(steps.tobytes())

    @cached_property
    def has_detail(self) -> bool:
        """Says whether there is clearly more in it than the sensor's noise."""
        detail = _MEDIAN_TO_SIGMA * float(np.median(np.abs(self.levels[::4])))
        return not self.is_dark and detail > max(_MIN_DETAIL, _MIN_DETAIL_TO_NOISE * self._noise)

    @cached_property
    def spectrum(self) -> Floats:
        return np.fft.rfft(self.levels, cv2.getOptimalDFTSize(2 * len(self.levels)), axis=0)

    @cached_property
    def energies(self) -> Floats:
        """Returns, for each n, the sum of the squares in the first n rows."""
        squares = np.einsum("ij,ij->i", self.levels, self.levels)
        return np.concatenate([[0.0], np.cumsum(squares, dtype=np.float64)])


def find_shift(before: Pattern, after: Pattern, expected_rows: float) -> float | None:
    """Returns how many rows the steel has moved up the image, or None if the two do not match.

    Of several shifts that match about equally well, it takes the nearest to the expected one.
    """
    rows, stripes = before.levels.shape
    if before.levels.shape != after.levels.shape or rows <= MIN_OVERLAP_ROWS:
        return None
    if before.is_dark or after.is_dark:
        return None
    reach = rows - MIN_OVERLAP_ROWS
    scores = _scores(before, after, reach)
    shifts = np.arange(1 - reach, reach)
    inner = scores[1:-1]
    # Smoothing makes neighbouring rows alike, so fewer of them count as evidence.
    evidence = (rows - np.abs(shifts)) * stripes / _SMOOTH_ROWS
    needed = np.maximum(_MIN_SIGNIFICANCE / np.sqrt(evidence), _MIN_SCORE)
    peaks = np.flatnonzero((inner > needed) & (inner >= scores[:-2]) & (inner > scores[2:]))
    # Dirt on the lens and the sensor's own pattern match at no shift, however the strip moves.
    moving = peaks[shifts[peaks] != 0]
    is_standstill_plausible = not moving.size and abs(expected_rows) <= _STILL_ROWS
    is_standstill_weak = inner[reach - 1] < _MIN_STILL_SCORE and not is_standstill_plausible
    if is_standstill_weak or _is_expected(shifts[moving], expected_rows):
        peaks = moving
    if not peaks.size:
        return None
    rivals = peaks[inner[peaks] >= _RIVAL_SHARE * inner[peaks].max()]
    best = int(rivals[np.abs(shifts[rivals] - expected_rows).argmin()])
    low, top, high = scores[best : best + 3].tolist()
    # The top of a parabola through the three scores gives the fraction of a row.
    fraction = (high - low) / (2 * (2 * top - low - high))
    return float(shifts[best] + fraction)


def _is_expected(shifts: Floats, expected_rows: float) -> bool:
    """Says whether the strip is expected to move, and by about one of these shifts."""
    if abs(expected_rows) <= _STILL_ROWS:
        return False
    errors = np.abs(shifts - expected_rows)
    return bool((errors < _MAX_EXPECTED_ERROR * abs(expected_rows)).any())


def _scores(before: Pattern, after: Pattern, reach: int) -> Floats:
    """Returns the correlation of the overlapping rows, for each shift from -reach to reach."""
    rows = len(before.levels)
    cross = np.einsum("ij,ij->i", before.spectrum, after.spectrum.conj())
    products = np.fft.irfft(cross, cv2.getOptimalDFTSize(2 * rows))
    shifts = np.arange(-reach, reach + 1)
    first = np.maximum(shifts, 0)
    last = rows + np.minimum(shifts, 0)
    energy_before = before.energies[last] - before.energies[first]
    energy_after = after.energies[last - shifts] - after.energies[first - shifts]
    return np.asarray(products[shifts] / np.sqrt(energy_before * energy_after + 1e-6))
