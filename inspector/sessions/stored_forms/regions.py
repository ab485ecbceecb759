"""The stored form of the part of a defect that lies in one frame."""

import zlib
from typing import NamedTuple

import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask


class RegionRow(NamedTuple):
    frame: int
    defect: int
    type: str
    severity: int
    confidence: float
    x: int
    y: int
    width: int
    height: int
    mask: bytes  # It has one bit for each pixel of the box, row by row, as raw deflate.


def region_to_row(region: Region, *, frame_id: int, defect_id: int) -> RegionRow:
    box = region.box
    return RegionRow(
        frame=frame_id,
        defect=defect_id,
        type=region.type,
        severity=region.severity,
        confidence=round(region.confidence, 4),
        x=box.left,
        y=box.top,
        width=box.width,
        height=box.height,
        # The lowest level and the smallest window are the fastest.
        mask=zlib.compress(np.packbits(region.mask).data, level=1, wbits=-9),
    )


def region_from_row(row: RegionRow) -> Region:
    packed = np.frombuffer(zlib.decompress(row.mask, wbits=-zlib.MAX_WBITS), np.uint8)
    bits = np.unpackbits(packed, count=row.width * row.height)
    mask: Mask = bits.reshape(row.height, row.width).view(bool)
    return Region(
        type=row.type,
        severity=row.severity,
        confidence=row.confidence,
        box=Box.sized(row.x, row.y, row.width, row.height),
        mask=mask,
        area_px=int(np.count_nonzero(mask)),
    )
