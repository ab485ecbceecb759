"""What inspection finds in one picture, in pixels."""

from dataclasses import dataclass

import numpy as np

from inspector.domain.pixels import Box, Mask, Pixels


@dataclass(frozen=True, eq=False)
class Region:
    """One connected mark. `mask` has the size of `box`."""

    type: str
    severity: int
    confidence: float
    box: Box
    mask: Mask
    area_px: int


@dataclass(frozen=True, eq=False)
class Findings:
    """`strip_px` is 0 when no strip is in view, and then nothing has been inspected."""

    shape: tuple[int, int]
    strip_px: int
    strip_columns: tuple[int, int]
    regions: tuple[Region, ...]

    @property
    def defect_px(self) -> int:
        return sum(region.area_px for region in self.regions)

    @property
    def area_percent(self) -> float | None:
        return area_percent(self.defect_px, self.strip_px)

    def type_map(self, types: tuple[str, ...]) -> Pixels:
        """0 is clean, and n is the nth of `types`."""
        return self._painted([types.index(region.type) + 1 for region in self.regions])

    def severity_map(self) -> Pixels:
        return self._painted([region.severity for region in self.regions])

    def _painted(self, values: list[int]) -> Pixels:
        image = np.zeros(self.shape, np.uint8)
        for region, value in zip(self.regions, values, strict=True):
            image[region.box.slices][region.mask] = value
        return image


def area_percent(defect_area: float, strip_area: float) -> float | None:
    """None where nothing was inspected, which is not the same as no defects."""
    return 100 * defect_area / strip_area if strip_area else None
