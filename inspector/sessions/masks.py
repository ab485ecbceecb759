"""Masks as they are stored: one bit a pixel, row by row, deflated."""

import zlib

import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask


def packed(region: Region) -> tuple[str, int, float, int, int, int, int, bytes]:
    box = region.box
    mask = zlib.compress(np.packbits(region.mask).data, 1, wbits=-9)
    confidence = round(region.confidence, 4)
    return region.type, region.severity, confidence, box.left, box.top, box.width, box.height, mask


def unpacked(
    type_name: str,
    severity: int,
    confidence: float,
    x: int,
    y: int,
    width: int,
    height: int,
    data: bytes,
) -> Region:
    bits = np.frombuffer(zlib.decompress(data, wbits=-15), np.uint8)
    mask: Mask = np.unpackbits(bits, count=width * height).reshape(height, width).view(bool)
    box = Box.sized(x, y, width, height)
    return Region(type_name, severity, confidence, box, mask, int(np.count_nonzero(mask)))
