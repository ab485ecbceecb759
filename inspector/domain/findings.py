"""What inspection finds in one image, in pixels."""

from dataclasses import dataclass, replace

import numpy as np

from inspector.domain.faults import Fault
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Box, Floats, Mask, Pixels


@dataclass(frozen=True, eq=False)
class Region:
    """One connected mark. `mask` has the size of `box`.

    `at_edge` marks an opening that reaches the strip's edge: a notch, a bite or a tear.
    `counts` is false for an opening that belongs to a weld, or may yet turn out to.
    `may_be_step` marks one with a straight inner edge, which a narrower coil would leave too.
    `rows_before` counts the rows of earlier frames that belong to it, and were not reported there.
    `evidence` is the sum of the network's log-odds over the pixels that it takes for a defect.
    """

    type: str
    severity: int
    confidence: float
    box: Box
    mask: Mask
    area_px: int
    at_edge: bool = False
    counts: bool = True
    may_be_step: bool = False
    rows_before: int = 0
    evidence: float = 0.0

    @classmethod
    def of_cells(
        cls,
        type_name: str,
        severity: int,
        confidence: float,
        box: Box,
        cells: Mask,
        stride: int,
        shape: tuple[int, ...],
    ) -> "Region":
        """Makes a region from a grid of square cells, which may overhang an image of this shape."""
        box = Box(*(side * stride for side in box)).clipped(shape)
        mask = cells.repeat(stride, 0).repeat(stride, 1)[: box.height, : box.width]
        return cls(type_name, severity, confidence, box, mask, int(np.count_nonzero(mask)))

    def overlap_px(self, other: "Region") -> int:
        mine = other.box.moved(-self.box.left, -self.box.top).clipped(self.mask.shape)
        if not (mine.width and mine.height):
            return 0
        theirs = mine.moved(self.box.left - other.box.left, self.box.top - other.box.top)
        return int(np.count_nonzero(self.mask[mine.slices] & other.mask[theirs.slices]))

    def within(self, left: int, right: int) -> "Region | None":
        """Returns the part between two columns, or None if there is none."""
        if left <= self.box.left and self.box.right <= right:
            return self
        left = max(left, self.box.left)
        mask = self.mask[:, left - self.box.left : max(right - self.box.left, 0)]
        return self.with_mask(mask, left=left, top=self.box.top)

    def below(self, row: int) -> "Region | None":
        """Returns the part from this row on, with its rows counted from there."""
        if self.box.top >= row:
            return replace(self, box=self.box.moved(0, -row))
        return self.with_mask(self.mask[row - self.box.top :], left=self.box.left, top=0)

    def with_mask(self, mask: Mask, *, left: int, top: int) -> "Region | None":
        """Returns the region with a mask that starts at this place, or None if that is empty."""
        rows = np.flatnonzero(mask.any(axis=1))
        columns = np.flatnonzero(mask.any(axis=0))
        if not rows.size:
            return None
        tight = Box(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
        area_px = int(np.count_nonzero(mask))
        return replace(self, box=tight.moved(left, top), mask=mask[tight.slices], area_px=area_px)


@dataclass(frozen=True)
class ImageFault:
    """This fault makes an image a gap."""

    fault: Fault
    detail: Message


@dataclass(frozen=True, eq=False)
class LaneMeasures:
    """These measures show how well a camera sees. A lane is a band of columns of one image.

    The image has `count` lanes of `width_px`, from column `start_px` on. Each array has one value
    for each lane in `on_strip`. docs/camera-health.md defines the measures.
    """

    count: int
    start_px: int
    width_px: int
    on_strip: slice
    brightness: Floats  # In grey levels.
    contrast: Floats  # In grey levels. It is the fine detail, with the sensor's noise.
    grain: Floats  # In grey levels. It is the fine detail, without the noise.
    sharpness: Floats
    white_share: Floats
    median_brightness: float
    median_contrast: float
    median_grain: float
    median_sharpness: float
    has_grain: bool  # False for an image that is too small to measure grain and sharpness.

    def columns(self, index: int) -> tuple[int, int]:
        """Returns the first column of a lane of the arrays, and the first column after it."""
        left = self.start_px + (self.on_strip.start + index) * self.width_px
        return left, left + self.width_px


@dataclass(frozen=True, eq=False)
class Findings:
    """These are the results of one image.

    An image with a `fault` is not inspected, and its `regions` are only those that can still be
    believed. `strip_px` is 0 when no strip is in view.
    """

    shape: tuple[int, int]
    strip_px: int
    strip_columns: tuple[int, int]
    regions: tuple[Region, ...]
    own_columns: tuple[int, int] | None = None  # None is all of them.
    fault: ImageFault | None = None
    lanes: LaneMeasures | None = None  # None if no whole lane lies on the strip.
    profile: Floats | None = None  # The mean grey of each column. None for a small image.
    starts_dark: bool = False  # The first row has no steel.
    ends_dark: bool = False  # The last row has no steel.

    @property
    def counted_regions(self) -> list[Region]:
        return [region for region in self.regions if region.counts]

    @property
    def defect_px(self) -> int:
        return sum(region.area_px for region in self.counted_regions)

    @property
    def area_percent(self) -> float | None:
        return None if self.fault else area_percent(self.defect_px, self.strip_px)

    def within(self, left: int, right: int) -> "Findings":
        """Leaves out the columns that a neighbouring camera is responsible for."""
        if left <= 0 and right >= self.shape[1]:
            return self
        first, last = self.strip_columns
        share = max(min(last, right) - max(first, left), 0) / max(last - first, 1)
        regions = tuple(filter(None, (region.within(left, right) for region in self.regions)))
        strip_px = round(self.strip_px * share)
        return replace(self, strip_px=strip_px, regions=regions, own_columns=(left, right))

    def type_map(self, types: tuple[str, ...]) -> Pixels:
        """Returns an image in which 0 is clean, and n is the nth of `types`."""
        return self._painted([types.index(region.type) + 1 for region in self.regions])

    def severity_map(self) -> Pixels:
        return self._painted([region.severity for region in self.regions])

    def _painted(self, values: list[int]) -> Pixels:
        image = np.zeros(self.shape, np.uint8)
        for region, value in zip(self.regions, values, strict=True):
            image[region.box.slices][region.mask] = value
        return image


def area_percent(defect_area: float, strip_area: float) -> float | None:
    """Returns None where nothing was inspected, which is not the same as no defects."""
    return 100 * defect_area / strip_area if strip_area else None
