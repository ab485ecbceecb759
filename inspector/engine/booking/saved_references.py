"""Carries a camera's health references over a change of its settings.

They are saved as they would be with no flat field. So a new scale, flat field or ignored lane does
not turn a camera that has gone dim or blurred into a normal one.
"""

import hashlib
from dataclasses import replace

import numpy as np

from inspector.config.cameras import Camera
from inspector.domain.pixels import Floats
from inspector.vision.health.lanes import COARSE_PX, MIN_COLUMNS, lane_layout
from inspector.vision.health.reference import BRIGHTNESS, CameraReference, SavedLevels

# With a change in one of these, the images cannot be compared with the earlier ones.
_VIEW_KEYS = {"name", "source", "scan", "rotate", "mirror"}


class SavedReference:
    """Saves and restores the reference of one camera."""

    def __init__(self, camera: Camera) -> None:
        view = camera.model_dump_json(include=_VIEW_KEYS)
        self.key = hashlib.sha256(view.encode()).hexdigest()[:16]
        gains = np.array(camera.flat_field.content.gains if camera.flat_field else ())
        self._columns = len(gains)
        self._log_gains = _log_gains_by_lane(gains)

    def to_save(self, reference: CameraReference) -> CameraReference:
        return self._brightened(reference, -self._log_gains)

    def restored(self, saved: dict[str, CameraReference]) -> CameraReference:
        return self._brightened(saved.get(self.key, CameraReference()), self._log_gains)

    def _brightened(self, reference: CameraReference, log_gains: Floats) -> CameraReference:
        if reference.columns != self._columns or not log_gains.size:
            return reference  # No flat field is applied to such images.
        lanes = replace(
            reference.lanes,
            camera=_with_gains(reference.lanes.camera, log_gains),
            coil=_with_gains(reference.lanes.coil, log_gains),
        )
        return replace(reference, lanes=lanes)


def _log_gains_by_lane(gains: Floats) -> Floats:
    if len(gains) < MIN_COLUMNS:
        return np.zeros(0)
    count, width = lane_layout(len(gains))
    by_lane = gains[COARSE_PX:][: count * width].reshape(count, width)
    return np.asarray(np.log(by_lane.mean(axis=1)))


def _with_gains(levels: SavedLevels, log_gains: Floats) -> SavedLevels:
    if len(levels.frames) != len(log_gains):
        return levels
    means = list(levels.means)
    means[BRIGHTNESS] = tuple((means[BRIGHTNESS] + log_gains).round(3).tolist())
    return replace(levels, means=tuple(means))
