"""Measures how far the strip has moved between two overlapping pictures of an area camera."""

from functools import cached_property

import cv2
import numpy as np

from inspector.domain.pixels import Floats, Pixels

_LANES = 32
MIN_OVERLAP_ROWS = 24
_SMOOTH_ROWS = 3
_BACKGROUND_ROWS = 15
_MAX_LEVEL = 15.0  # So that one strong mark, or dirt on the lens, does not outweigh the texture.
_MAX_DARK_LEVEL = 16
_PACKED_STEPS = 8
_MIN_SCORE = 0.3
_MIN_SIGNIFICANCE = 7.0
_MIN_STILL_SCORE = 0.75
_STILL_ROWS = 2
_RIVAL_SHARE = 0.75
_MIN_DETAIL = 0.15
_MIN_DETAIL_TO_NOISE = 1.2


class Pattern:
    """A picture's fine detail along the strip, as the means of a few wide lanes."""

    def __init__(self, levels: Floats, noise: float, *, is_dark: bool = False) -> None:
        self.is_dark = is_dark  # It shows only the sensor.
        self.levels = levels
        self._noise = noise

    @classmethod
    def of(cls, image: Pixels) -> "Pattern":
        rows, columns = image.shape
        lane_px = max(columns // _LANES, 1)
        lanes = min(columns, _LANES)
        sums = cv2.reduce(
            np.ascontiguousarray(image[:, : lanes * lane_px]).reshape(rows * lanes, lane_px),
            1,
            cv2.REDUCE_SUM,
            dtype=cv2.CV_32F,
        )
        means = sums.reshape(rows, lanes) / lane_px
        levels = cv2.blur(means, (1, _SMOOTH_ROWS)) - cv2.blur(means, (1, _BACKGROUND_ROWS))
        levels -= levels.mean(axis=1, keepdims=True)  # A flickering lamp changes whole rows.
        np.clip(levels, -_MAX_LEVEL, _MAX_LEVEL, out=levels)
        sample = image[:: max(rows // 16, 1)]
        step = cv2.mean(cv2.absdiff(sample[:, 1:], sample[:, :-1]))[0] if columns > 1 else 0.0
        return cls(
            levels,
            step / (lane_px * _SMOOTH_ROWS) ** 0.5,
            is_dark=bool(means.max() < _MAX_DARK_LEVEL),
        )

    @classmethod
    def unpacked(cls, packed: bytes) -> "Pattern":
        steps = np.frombuffer(packed[1:], np.int8).reshape(-1, packed[0])
        return cls(steps.astype(np.float32) / _PACKED_STEPS, 0.0)

    @cached_property
    def packed(self) -> bytes:
        steps = np.rint(self.levels * _PACKED_STEPS).astype(np.int8)
        return bytes([self.levels.shape[1]]) + bytes(steps.tobytes())

    @cached_property
    def has_detail(self) -> bool:
        """Whether there is clearly more in it than the sensor's noise."""
        detail = 1.48 * float(np.median(np.abs(self.levels[::4])))
        return not self.is_dark and detail > max(_MIN_DETAIL, _MIN_DETAIL_TO_NOISE * self._noise)

    @cached_property
    def spectrum(self) -> Floats:
        return np.fft.rfft(self.levels, cv2.getOptimalDFTSize(2 * len(self.levels)), axis=0)

    @cached_property
    def energies(self) -> Floats:
        """For each n, the sum of the squares in the first n rows."""
        squares = np.einsum("ij,ij->i", self.levels, self.levels)
        return np.concatenate([[0.0], np.cumsum(squares, dtype=np.float64)])


def find_shift(before: Pattern, after: Pattern, expected_rows: float) -> float | None:
    """How many rows the steel has moved up the picture. None if the two pictures do not match.

    Of several shifts that match about equally well, it takes the nearest to the expected one.
    """
    rows, lanes = before.levels.shape
    if before.levels.shape != after.levels.shape or rows <= MIN_OVERLAP_ROWS:
        return None
    if before.is_dark or after.is_dark:
        return None
    reach = rows - MIN_OVERLAP_ROWS
    scores = _scores(before, after, reach)
    shifts = np.arange(1 - reach, reach)
    inner = scores[1:-1]
    # Smoothing makes neighbouring rows alike, so fewer of them count as evidence.
    evidence = (rows - np.abs(shifts)) * lanes / _SMOOTH_ROWS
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
    return float(shifts[best] + (high - low) / (2 * (2 * top - low - high)))


def _is_expected(shifts: Floats, expected_rows: float) -> bool:
    distances = np.abs(shifts - expected_rows)
    return abs(expected_rows) > _STILL_ROWS and bool((distances < 0.2 * abs(expected_rows)).any())


def _scores(before: Pattern, after: Pattern, reach: int) -> Floats:
    """The correlation of the overlapping rows, for each shift from -reach to reach."""
    rows = len(before.levels)
    cross = np.einsum("ij,ij->i", before.spectrum, after.spectrum.conj())
    products = np.fft.irfft(cross, cv2.getOptimalDFTSize(2 * rows))
    shifts = np.arange(-reach, reach + 1)
    first, last = np.maximum(shifts, 0), rows + np.minimum(shifts, 0)
    energy_before = before.energies[last] - before.energies[first]
    energy_after = after.energies[last - shifts] - after.energies[first - shifts]
    return np.asarray(products[shifts] / np.sqrt(energy_before * energy_after + 1e-6))
