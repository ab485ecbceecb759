"""Turns a camera's image so that the strip runs down it, with its left edge on the left."""

from dataclasses import replace

import numpy as np

from inspector.config.cameras import Camera
from inspector.domain.frames import Frame


def upright(frame: Frame, camera: Camera) -> Frame:
    if frame.image is None or not (camera.rotate or camera.mirror):
        return frame
    image = np.rot90(frame.image, -camera.rotate // 90)
    if camera.mirror:
        image = image[:, ::-1]
    return replace(frame, image=np.ascontiguousarray(image), file=b"")
