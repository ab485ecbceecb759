"""What is normal on one line: the false marks that its clean strip gets, and its texture."""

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
_OUTLINE_SHARE = 0.7  # Of the limit. An abnormal spot is outlined where it is this abnormal.
_MIN_CELLS = 3


class CleanProfile(BaseModel):
    """`usual` holds the traits of false marks, by type. A mark must outdo them all by `margin`.

    A critical type goes by `min_contrast` alone, so that a plain hole can never become usual.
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
            met = [index for index, region in enumerate(regions) if region.overlap_px(spot)]
            for index in met:
                # A false critical mark stays dropped, and the spot is then an unknown defect.
                keep[index] |= regions[index].type not in self.min_contrast
            if not any(keep[index] for index in met):
                unknown.append(spot)
        return (*(region for region, kept in zip(regions, keep, strict=True) if kept), *unknown)

    def abnormality(self, cells: Floats) -> Floats:
        """For each cell, its distance from clean strip's texture, in standard deviations."""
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
        return usual is None or float(excess(traits(region, image), usual).min()) > self.margin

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
                severity = 1 + (peak > 1.5) + (peak > 2.5)
                yield Region.of_cells(
                    UNKNOWN_TYPE, severity, 1 - 0.5 / peak, box, spot, CELL_PX, image.shape
                )


def traits(region: Region, image: Pixels) -> Floats:
    """As logarithms: how long, slender, flat, sure, dark and bright it is."""
    steel, darkest, brightest = _levels(region, image)
    length, width = region.box.height, region.box.width
    sureness = (1.004 - region.confidence) ** -0.5
    dark, bright = max(steel - darkest, 2) / steel, max(brightest - steel, 2) / steel
    return np.log([length, length / width, width / length, sureness, dark, bright])


def excess(mark: Floats, usual: Floats) -> Floats:
    """By how much a mark outdoes each usual one. It is 0 for one that it outdoes in no way."""
    return np.asarray(np.sqrt((np.maximum(mark - usual, 0) ** 2).sum(axis=-1)))


def body_contrast(region: Region, image: Pixels) -> float:
    """Of the part that stands out, since a mark may take in steel too.

    A hole is dark right up to its rim, while a shadow or a stain fades.
    """
    steel, *_ = _levels(region, image)
    apart = np.abs(image[region.box.slices][region.mask] - steel)
    return float(np.median(apart[apart >= np.quantile(apart, 0.98) / 3])) / steel


def _levels(region: Region, image: Pixels) -> tuple[float, float, float]:
    """The grey of the steel around it, and of its own darkest and brightest tenths."""
    around = region.box.grown(_SURROUND_PX).clipped(image.shape)
    inside = np.zeros((around.height, around.width), bool)
    inside[region.box.moved(-around.left, -around.top).slices] = region.mask
    step = max(int((inside.size / _MAX_SAMPLES) ** 0.5) if region.area_px > _MAX_SAMPLES else 1, 1)
    greys, inside = image[around.slices][::step, ::step], inside[::step, ::step]
    own, steel = (
        np.sort(greys[inside] if inside.any() else greys, None),
        greys[~inside & (greys > 12)],
    )
    steel = np.sort(steel if steel.size > 10 else greys, None)
    low, high = (float(own[int(share * own.size)]) for share in (0.1, 0.9))
    return float(steel[steel.size // 2]) + 4, low, high


def texture(image: Pixels, strip: Strip) -> tuple[Floats, Mask]:
    """For each cell: contrast at three sizes, and roughness along and across. Light cancels out."""
    rows, columns = (max(side // CELL_PX, 1) for side in image.shape)
    whole = image[: rows * CELL_PX, : columns * CELL_PX]
    fine = cv2.resize(whole, (2 * columns, 2 * rows), interpolation=cv2.INTER_AREA)
    level = cv2.log(fine.astype(np.float32) + 8)
    # Clear of the edges, whose slope is no texture of the steel.
    on_strip = strip.cells((-(-image.shape[0] // 4), 2 * columns), 4)[: 2 * rows]
    on_strip = np.pad(on_strip, ((0, 2 * rows - len(on_strip)), (0, 0)), "edge")
    weight = cv2.erode(on_strip.view(np.uint8), np.ones((3, 7), np.uint8)).astype(np.float32)

    def mean(values: Floats, size: int) -> Floats:
        sums = (cv2.blur(plane, (size, size))[::2, ::2] for plane in (values * weight, weight))
        return np.asarray(next(sums) / (next(sums) + 1e-4))

    near, around, wide = (mean(level, size) for size in (3, 9, 41))
    along, across = (np.abs(np.diff(level, axis=a, prepend=level.take([0], a))) for a in (0, 1))
    rough = (np.log(mean(slope, 5) + 0.002) for slope in (along, across))
    cells = cv2.merge([level[::2, ::2] - around, near - wide, around - wide, *rough])
    return cells, weight[::2, ::2] > 0
