"""Describes what is normal on one line: the texture of its clean strip, and its false marks."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from inspector.domain.defects import UNKNOWN_TYPE
from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Floats, Mask, Pixels
from inspector.vision.edges import Strip

CELL_PX = 8
_SURROUND_PX = 24
_MAX_SAMPLES = 4096
_OUTLINE_SHARE = 0.7  # An abnormal spot is outlined where it reaches this share of the limit.
_MIN_CELLS = 3
_SEVERITY_STEPS = (1.5, 2.5)  # A spot is more severe past each of these multiples of the limit.
_MAX_BACKGROUND_GREY = 12
_MIN_STEEL_SAMPLES = 11
_MIN_GREY_STEP = 2
_HALF_CELL_PX = CELL_PX // 2


class CleanProfile(BaseModel):
    """Holds what has been learnt from a line's clean strip.

    `usual` holds the traits of false marks, by type. A mark must exceed them all by `margin`.
    A critical type is judged by `min_contrast` alone, so that a plain hole can never become usual.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    frames: int
    false_alarm_percent: float
    usual: dict[str, list[list[float]]] = {}
    margin: float = 0.0
    min_contrast: dict[str, float] = {}
    texture_mean: list[float]
    texture_whitening: list[list[float]]
    texture_limit: float

    def apply(self, image: Pixels, strip: Strip, regions: Sequence[Region]) -> tuple[Region, ...]:
        """Drops usual marks, and adds what is strongly abnormal and has no mark."""
        keep = [self._stands_out(region, image) for region in regions]
        unknown = []
        for spot in self._abnormal(image, strip):
            overlapped = [index for index, region in enumerate(regions) if region.overlap_px(spot)]
            for index in overlapped:
                # A false critical mark stays dropped, and the spot is then an unknown defect.
                if regions[index].type not in self.min_contrast:
                    keep[index] = True
            if not any(keep[index] for index in overlapped):
                unknown.append(spot)
        kept = [region for region, is_kept in zip(regions, keep, strict=True) if is_kept]
        return (*kept, *unknown)

    def abnormality(self, cells: Floats) -> Floats:
        """Returns each cell's distance from clean strip's texture, in standard deviations."""
        whitened = cv2.transform(cells, self._whitening)
        distance: Floats = np.sqrt(np.einsum("yxc,yxc->yx", whitened, whitened) / cells.shape[2])
        return distance

    @cached_property
    def _whitening(self) -> Floats:
        matrix = np.array(self.texture_whitening, np.float32)
        return np.column_stack([matrix, -matrix @ np.array(self.texture_mean, np.float32)])

    @cached_property
    def _usual(self) -> dict[str, Floats]:
        return {name: np.array(marks) for name, marks in self.usual.items()}

    def _stands_out(self, region: Region, image: Pixels) -> bool:
        if region.type in self.min_contrast:
            return body_contrast(region, image) > self.min_contrast[region.type]
        usual = self._usual.get(region.type)
        if usual is None:
            return True
        return float(excess(traits(region, image), usual).min()) > self.margin

    def _abnormal(self, image: Pixels, strip: Strip) -> Iterator[Region]:
        cells, on_strip = texture(image, strip)
        level = self.abnormality(cells) * on_strip / self.texture_limit
        if level.max() <= 1:
            return
        _, labels, stats, _ = cv2.connectedComponentsWithStats(
            (level > _OUTLINE_SHARE).view(np.uint8)
        )
        for label in np.unique(labels[level > 1]):
            box = Box.sized(*stats[label, :4].tolist())
            spot = labels[box.slices] == label
            if stats[label, cv2.CC_STAT_AREA] >= _MIN_CELLS:
                peak = float(level[box.slices][spot].max())
                severity = 1 + sum(peak > step for step in _SEVERITY_STEPS)
                confidence = 1 - 0.5 / peak
                yield Region.of_cells(
                    UNKNOWN_TYPE, severity, confidence, box, spot, CELL_PX, image.shape
                )


def traits(region: Region, image: Pixels) -> Floats:
    """Returns the logarithms of how long, slender, flat, sure, dark and bright a mark is."""
    steel, darkest, brightest = _levels(region, image)
    length = region.box.height
    width = region.box.width
    sureness = (1.004 - region.confidence) ** -0.5
    dark = max(steel - darkest, _MIN_GREY_STEP) / steel
    bright = max(brightest - steel, _MIN_GREY_STEP) / steel
    return np.log([length, length / width, width / length, sureness, dark, bright])


def excess(mark: Floats, usual: Floats) -> Floats:
    """Returns how far a mark's traits exceed each usual mark's, or 0 where none is greater."""
    return np.asarray(np.sqrt((np.maximum(mark - usual, 0) ** 2).sum(axis=-1)))


def body_contrast(region: Region, image: Pixels) -> float:
    """Returns the contrast of the part of a mark that stands out, since it may include steel.

    A hole is dark right up to its rim, while a shadow or a stain fades.
    """
    steel, *_ = _levels(region, image)
    differences = np.abs(image[region.box.slices][region.mask] - steel)
    stands_out = differences >= np.quantile(differences, 0.98) / 3
    return float(np.median(differences[stands_out])) / steel


def _levels(region: Region, image: Pixels) -> tuple[float, float, float]:
    """Returns the grey of the steel around a mark, and of its darkest and brightest tenths."""
    around = region.box.grown(_SURROUND_PX).clipped(image.shape)
    inside = np.zeros((around.height, around.width), bool)
    inside[region.box.moved(-around.left, -around.top).slices] = region.mask
    step = 1
    if region.area_px > _MAX_SAMPLES:
        step = max(int((inside.size / _MAX_SAMPLES) ** 0.5), 1)
    greys = image[around.slices][::step, ::step]
    inside = inside[::step, ::step]
    mark = np.sort(greys[inside] if inside.any() else greys, axis=None)
    steel = greys[~inside & (greys > _MAX_BACKGROUND_GREY)]
    steel = np.sort(steel if steel.size >= _MIN_STEEL_SAMPLES else greys, axis=None)
    steel_grey = float(steel[steel.size // 2]) + 4  # Callers divide by it, so it is never 0.
    darkest = float(mark[int(0.1 * mark.size)])
    brightest = float(mark[int(0.9 * mark.size)])
    return steel_grey, darkest, brightest


def texture(image: Pixels, strip: Strip) -> tuple[Floats, Mask]:
    """Returns five measures of each cell, and which cells lie on the strip.

    The measures are contrast at three sizes, and roughness along and across the strip. They are
    taken from the logarithm of the grey, so the strength of the light does not matter.
    """
    rows = max(image.shape[0] // CELL_PX, 1)
    columns = max(image.shape[1] // CELL_PX, 1)
    whole = image[: rows * CELL_PX, : columns * CELL_PX]
    fine = cv2.resize(whole, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA)
    level = cv2.log(fine.astype(np.float32) + 8)
    # The edges are left out, because their slope is no texture of the steel.
    half_cell_rows = math.ceil(image.shape[0] / _HALF_CELL_PX)
    on_strip = strip.cells((half_cell_rows, 2 * columns), _HALF_CELL_PX)[: 2 * rows]
    on_strip = np.pad(on_strip, ((0, 2 * rows - len(on_strip)), (0, 0)), "edge")
    weight = cv2.erode(on_strip.view(np.uint8), np.ones((3, 7), np.uint8)).astype(np.float32)

    def mean(values: Floats, size: int) -> Floats:
        """Returns the mean of the strip's values in a square around each cell."""
        weighted = cv2.blur(values * weight, (size, size))[::2, ::2]
        weights = cv2.blur(weight, (size, size))[::2, ::2]
        return np.asarray(weighted / (weights + 1e-4))

    def roughness(axis: int) -> Floats:
        slope = np.abs(np.diff(level, axis=axis, prepend=level.take([0], axis)))
        return np.log(mean(slope, size=5) + 0.002)

    near = mean(level, size=3)
    around = mean(level, size=9)
    wide = mean(level, size=41)
    contrasts = [level[::2, ::2] - around, near - wide, around - wide]
    cells = cv2.merge([*contrasts, roughness(axis=0), roughness(axis=1)])
    return cells, weight[::2, ::2] > 0
