"""Measures one image for the Cameras page. It does not use Qt, and runs on the reader's thread."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.pixels import Box, Floats, Pixels
from inspector.vision.edges import Strip
from inspector.vision.exposure import MAX_DARK_GREY, WHITE
from inspector.vision.flat_field import FlatFieldCorrector
from inspector.vision.health.lanes import BAND_ROWS, COARSE_PX, EDGE_MARGIN_PX, Bands
from inspector.vision.scene import read_scene

BLACK = 5
_GREY_LEVELS = 256
_FOCUS_DISTANCE_PX = 2
_MIN_REDUCED_PX = 512


@dataclass(frozen=True, eq=False)
class Measures:
    """Holds an image as the camera gave it, and what it shows."""

    image: Pixels
    reductions: tuple[Pixels, ...]  # The image to show. Each is half the size of the one before.
    strip: Strip
    histogram: Floats  # The share of each grey level, on the strip or else in the whole image.
    profile: Floats  # The mean grey of each column.
    corrected_profile: Floats | None
    contrast: Floats  # The focus figure of each column. It is NaN where there is none.

    @property
    def columns(self) -> int:
        return int(self.image.shape[1])

    @property
    def white_share(self) -> float:
        return float(self.histogram[WHITE:].sum())

    @property
    def black_share(self) -> float:
        return float(self.histogram[: BLACK + 1].sum())

    @property
    def mean_grey(self) -> float:
        return float(self.histogram @ np.arange(_GREY_LEVELS))

    def edges(self, row: int | None = None) -> tuple[int | None, int | None]:
        """Returns the edges in one row, or the mean edges. One that is not in view is None."""
        left, right = self.strip.columns
        if row is not None:
            left = int(self.strip.left[row])
            right = int(self.strip.right[row])
        if right <= left:
            return None, None
        return left or None, right if right < self.columns else None

    def focus(self, columns: slice) -> float | None:
        """Returns the fine contrast across the strip, in percent of its brightness.

        It looks only across, so that it also works for a line-scan camera on standing strip.
        """
        known = self.contrast[columns]
        known = known[~np.isnan(known)]
        return float(np.median(known)) if known.size else None


def measure(
    image: Pixels,
    corrector: FlatFieldCorrector | None = None,
    *,
    show_corrected: bool = False,
    backlit: bool | None = None,
) -> Measures:
    strip = read_scene(image, backlit).strip
    steel = _steel_box(strip, image)
    rows = steel.slices[0]
    corrected = None
    if corrector and corrector.columns == image.shape[1]:
        corrected = corrector.corrected(image)
    return Measures(
        image=image,
        reductions=_reductions(corrected if show_corrected and corrected is not None else image),
        strip=strip,
        histogram=_histogram(image, strip, steel),
        profile=_profile(image[rows]),
        corrected_profile=None if corrected is None else _profile(corrected[rows]),
        contrast=_contrast(image, steel),
    )


def _steel_box(strip: Strip, image: Pixels) -> Box:
    """Returns a box that holds only strip, or the whole image if none was found."""
    rows = np.flatnonzero(strip.right > strip.left)
    if not rows.size:
        return Box(0, 0, image.shape[1], image.shape[0])
    left = int(strip.left[rows].max())
    right = int(strip.right[rows].min())
    if right <= left:  # A curved head or tail has no column that is steel in every row.
        left, right = strip.reach
    return Box(left, int(rows[0]), right, int(rows[-1]) + 1)


def _histogram(image: Pixels, strip: Strip, steel: Box) -> Floats:
    # A curved head or tail leaves background in the corners of the box.
    mask = strip.covers(steel).view(np.uint8) if strip.ends and strip.area_px else None
    counts = cv2.calcHist([image[steel.slices]], [0], mask, [_GREY_LEVELS], [0, _GREY_LEVELS])
    return np.asarray(counts.ravel() / max(counts.sum(), 1))


def _profile(image: Pixels) -> Floats:
    return np.asarray(cv2.reduce(image, 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0])


def _contrast(image: Pixels, steel: Box) -> Floats:
    contrast = np.full(image.shape[1], np.nan, np.float32)
    first = steel.left + EDGE_MARGIN_PX
    stop = steel.right - EDGE_MARGIN_PX
    if steel.height < BAND_ROWS or stop - first <= 2 * COARSE_PX:
        return contrast
    bands = Bands(image[steel.top : steel.bottom, first:stop])
    grey = bands.profile[COARSE_PX:-COARSE_PX]
    # In the dark, the sensor's noise would pass for a sharp image.
    grey = np.where((grey > MAX_DARK_GREY) & (grey < WHITE), grey, np.nan)
    contrast[first + COARSE_PX : stop - COARSE_PX] = 100 * bands.contrast(_FOCUS_DISTANCE_PX) / grey
    return contrast


def _reductions(image: Pixels) -> tuple[Pixels, ...]:
    reductions = [image]
    while max(image.shape) > _MIN_REDUCED_PX and min(image.shape) > 1:
        half_size = (image.shape[1] // 2, image.shape[0] // 2)
        image = cv2.resize(image, half_size, interpolation=cv2.INTER_AREA)
        reductions.append(image)
    return tuple(reductions)
