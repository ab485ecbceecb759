"""Makes the previews and outlines that a window shows, both live and in replay."""

import cv2
import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.link.messages import Mark, Preview

FRAME_PIXELS = 2_500_000


def preview_of(image: Pixels, max_pixels: int = FRAME_PIXELS) -> Preview:
    height, width = image.shape
    step = int(np.ceil(np.sqrt(image.size / max_pixels)))
    if step > 1:
        # A whole-number step takes OpenCV's fast path.
        columns = max(width // step, 1)
        rows = max(height // step, 1)
        image = cv2.resize(
            image[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA
        )
    return Preview(image.shape[0], image.shape[1], image.tobytes(), width, height)


def no_preview(rows: int, columns: int) -> Preview:
    """Returns the preview for strip that was inspected, but whose image was not kept."""
    return Preview(0, 0, b"", columns, rows)


def outlines_of(mask: Mask, corner: tuple[int, int] = (0, 0)) -> tuple[bytes, ...]:
    binary = np.ascontiguousarray(mask).view(np.uint8)
    contours, _ = cv2.findContours(binary, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
    # This smooths the steps that the network's grid leaves.
    return tuple(cv2.approxPolyDP(contour, 1.0, closed=True).tobytes() for contour in contours)


def box_outline(box: Box) -> bytes:
    left, top, right, bottom = box
    return np.array([left, top, right, top, right, bottom, left, bottom], np.int32).tobytes()


def mark_of(region: Region, defect_id: int, type_name: str, severity: int) -> Mark:
    corner = (region.box.left, region.box.top)
    return Mark(defect_id, type_name, severity, outlines_of(region.mask, corner))
