"""Draws findings on their image: filled by type, outlined by severity, and named."""

import math

import cv2
import numpy as np

from inspector.domain.defects import type_label
from inspector.domain.findings import Findings, Region
from inspector.domain.palette import SEVERITY_COLOURS, type_style
from inspector.domain.pixels import Pixels

_OPACITY = 0.3
_MAX_JPEG_SIDE_PX = 65_500
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FONT_SCALE = 0.4
_LABEL_BGR = (24, 20, 18)
_TEXT_BGR = (255, 255, 255)


def draw_overlay(image: Pixels, findings: Findings, types: tuple[str, ...]) -> Pixels:
    """Returns a blue, green, red image. It is reduced only if a JPEG could not hold it."""
    canvas = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    for region in findings.regions:
        window = canvas[region.box.slices]
        fill = np.array(_bgr(type_style(types.index(region.type)).colour))
        window[region.mask] = (1 - _OPACITY) * window[region.mask] + _OPACITY * fill
        mask = np.ascontiguousarray(region.mask).view(np.uint8)
        outlines, _ = cv2.findContours(
            mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=region.box[:2]
        )
        cv2.drawContours(canvas, outlines, -1, _bgr(SEVERITY_COLOURS[region.severity]))
    for region in findings.regions:
        _label(canvas, region)
    step = math.ceil(max(image.shape) / _MAX_JPEG_SIDE_PX)
    return canvas[::step, ::step]


def _label(canvas: Pixels, region: Region) -> None:
    text = f"{type_label(region.type)} {region.severity}"
    (width, height), _ = cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)
    left = max(min(region.box.left, canvas.shape[1] - width - 4), 0)
    below = min(region.box.bottom + height + 6, canvas.shape[0] - 1)
    bottom = region.box.top - 1 if region.box.top > height + 6 else below
    top = bottom - height - 4
    cv2.rectangle(canvas, (left, top), (left + width + 4, bottom), _LABEL_BGR, cv2.FILLED)
    cv2.putText(canvas, text, (left + 2, bottom - 3), _FONT, _FONT_SCALE, _TEXT_BGR, 1, cv2.LINE_AA)


def _bgr(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:])[::-1])
