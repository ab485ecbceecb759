"""Cuts each defect's close-up out of the frames that it lies in."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from inspector.domain.findings import Region
from inspector.domain.joining import Track
from inspector.domain.pixels import Box, Pixels
from inspector.link.messages import Preview
from inspector.link.previews import box_outline, outlines_of, preview_of

_CLOSE_UP_PIXELS = 40_000
_CLOSE_UP_ASPECT = 1.5
_MARGIN_PX = 24
_MIN_ROWS = 72


@dataclass(frozen=True)
class _RecentFrame:
    top: int
    image: Pixels
    regions: dict[int, list[Region]]  # By defect id.


class RecentFrames:
    """The last few adjoining frames, so that a close-up can reach across their borders."""

    def __init__(self) -> None:
        self._frames: deque[_RecentFrame] = deque(maxlen=3)

    def cut(self) -> None:
        self._frames.clear()

    def add(
        self, top: int, image: Pixels, regions: Sequence[Region], tracks: Sequence[Track]
    ) -> None:
        if self._frames and self._frames[-1].image.shape[1] != image.shape[1]:
            self.cut()
        by_defect: dict[int, list[Region]] = {}
        for region, track in zip(regions, tracks, strict=True):
            by_defect.setdefault(track.id, []).append(region)
        self._frames.append(_RecentFrame(top, image, by_defect))

    def close_up(self, track: Track) -> tuple[Preview, tuple[bytes, ...]]:
        """Returns the close-up, and the defect's outlines in it."""
        first = self._frames[0]
        last = self._frames[-1]
        known = Box(0, first.top, last.image.shape[1], last.top + len(last.image))
        box = _framed(track.box._replace(top=max(track.box.top, known.top)), known)
        crop = np.vstack(
            [f.image[box.moved(0, -f.top).clipped(f.image.shape).slices] for f in self._frames]
        )
        mask = np.zeros(crop.shape, bool)
        for seen, defect_id in product(self._frames, (track.id, *track.absorbed)):
            for region in seen.regions.get(defect_id, ()):
                mask[region.box.moved(-box.left, seen.top - box.top).slices] |= region.mask
        return preview_of(crop, _CLOSE_UP_PIXELS), outlines_of(mask)


def close_up_of_band(image: Pixels, band: Box) -> tuple[Preview, tuple[bytes, ...]]:
    """Returns the close-up of the middle of a band across the strip, and its outline in it."""
    middle = (band.left + band.right) // 2
    box = _framed(
        band._replace(left=middle, right=middle).grown(_MIN_ROWS), Box(0, 0, *image.shape[::-1])
    )
    outline = band.moved(-box.left, -box.top).clipped((box.height, box.width))
    return preview_of(image[box.slices], _CLOSE_UP_PIXELS), (box_outline(outline),)


def _framed(box: Box, within: Box) -> Box:
    """Adds some steel around a box, in a close-up's proportions as far as `within` allows."""
    wanted = max(box.height + _MARGIN_PX, (box.width + _MARGIN_PX) / _CLOSE_UP_ASPECT, _MIN_ROWS)
    width = min(round(wanted * _CLOSE_UP_ASPECT), within.width)
    height = min(round(wanted), within.height)
    left = min(max((box.left + box.right - width) // 2, within.left), within.right - width)
    top = min(max((box.top + box.bottom - height) // 2, within.top), within.bottom - height)
    return Box(left, top, left + width, top + height)
