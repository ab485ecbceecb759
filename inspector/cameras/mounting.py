"""Turns a camera's picture so that the strip runs down it, with its left edge on the left."""

from dataclasses import replace

import numpy as np

from inspector.config.cameras import Camera
from inspector.domain.frames import Frame


def upright(frame: Frame, camera: Camera) -> Frame:
    if frame.image is None or not (camera.rotate or camera.mirror):
        return frame
    image = np.rot90(frame.image, -camera.rotate // 90)
    image = np.ascontiguousarray(image[:, ::-1] if camera.mirror else image)
    return replace(frame, image=image, file=b"")
