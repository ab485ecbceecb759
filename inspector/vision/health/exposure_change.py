"""Moves a camera's references after a person has changed its exposure or gain.

A reference moves by the same factor in every lane. It moves no further than the images really
change, and no further than the new setting explains. A blur, a dark lane or a failed lamp
therefore stays a fault.
"""

import math
from dataclasses import replace

import numpy as np

from inspector.domain.pixels import Floats
from inspector.vision.health.reference import BRIGHTNESS, ExposureChange, Levels

FOLLOWED_FRAMES = 200
_QUEUED_FRAMES = 100  # This many frames may still have been taken with an earlier setting.
# No reference is moved below this grey level, so an exposure that is far too short is a fault.
MIN_REFERENCE_GREY = 64
# These are the shares of the change by which brightness, contrast, texture and sharpness may move.
# In a darker image, a part of the finest grain is taken for the sensor's noise.
_SHARES = np.array([1.0, 0.0, 0.5, 0.5])


def with_brightening(change: ExposureChange | None, brightening: float) -> ExposureChange:
    """Adds a new setting to the change that is being followed, if there is one."""
    change = change or ExposureChange()
    expected = change.expected + brightening
    settings = (*_limits(change), expected)
    passed = (min(settings), max(settings))
    return replace(change, expected=expected, passed=passed, frames_left=FOLLOWED_FRAMES)


def follow(
    change: ExposureChange, levels: Floats, lanes: slice, *, coil: Levels, camera: Levels
) -> ExposureChange | None:
    """Moves both references towards one frame. Returns None once the change is over."""
    followed = replace(
        change,
        coil_moved=_move(coil, levels, lanes, _limits(change), change.coil_moved),
        camera_moved=_move(camera, levels, lanes, _limits(change), change.camera_moved),
        frames_left=change.frames_left - 1,
    )
    return followed if followed.frames_left else None


def _limits(change: ExposureChange) -> tuple[float, float]:
    """Returns how far down and how far up the settings can explain the next frame."""
    if FOLLOWED_FRAMES - change.frames_left < _QUEUED_FRAMES:
        return change.passed
    return min(change.expected, 0.0), max(change.expected, 0.0)


def _move(
    reference: Levels,
    levels: Floats,
    lanes: slice,
    limits: tuple[float, float],
    moved: tuple[float, ...],
) -> tuple[float, ...]:
    """Moves one reference. Returns how far each of its measures has been moved in all."""
    is_learnt = reference.frames[lanes] > 0
    if not is_learnt.any():
        return moved
    unmoved = reference.means[:, lanes][:, is_learnt] - np.array(moved)[:, None]
    seen = np.median(levels[:, is_learnt] - unmoved, axis=1)
    room_below = max(np.median(unmoved[BRIGHTNESS]) - math.log(MIN_REFERENCE_GREY), 0.0)
    brightening = np.clip(seen[BRIGHTNESS], max(limits[0], -room_below), limits[1])
    furthest = brightening * _SHARES
    total = np.clip(seen, np.minimum(furthest, 0), np.maximum(furthest, 0))
    reference.means += (total - moved)[:, None]
    return tuple(total.tolist())
