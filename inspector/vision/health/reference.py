"""Holds what a camera's images usually look like, and the form in which this is saved."""

from dataclasses import dataclass

import numpy as np

from inspector.domain.pixels import Floats
from inspector.vision.health.dirt import Streak

MEASURES = 4
BRIGHTNESS, CONTRAST, TEXTURE, SHARPNESS = range(MEASURES)  # These are rows of an array of levels.


@dataclass(frozen=True)
class SavedLevels:
    """Holds the saved form of `Levels`."""

    means: tuple[tuple[float, ...], ...] = ()
    frames: tuple[float, ...] = ()


@dataclass(frozen=True)
class ExposureChange:
    """Holds a change of exposure or gain that the references follow, in logarithms of factors."""

    expected: float = 0.0
    passed: tuple[float, float] = (0.0, 0.0)  # The darkest and the brightest setting on the way.
    coil_moved: tuple[float, ...] = (0.0,) * MEASURES
    camera_moved: tuple[float, ...] = (0.0,) * MEASURES
    frames_left: int = 0


@dataclass(frozen=True)
class SavedLanes:
    """Holds the saved state of a `LaneMonitor`."""

    camera: SavedLevels = SavedLevels()
    coil: SavedLevels = SavedLevels()
    variance: float = 0.0
    variance_frames: int = 0
    suspect_rows: tuple[tuple[float, ...], ...] = ()
    has_fault: bool = False
    coil_is_new: bool = False
    dim_coils: int = 0
    exposure_change: ExposureChange | None = None


@dataclass(frozen=True)
class SavedEdges:
    """Holds the saved state of an `EdgeMonitor`. Its places are columns of the image."""

    left: float = 0.0
    right: float = 0.0
    steady_frames: int = 0
    is_erratic: bool = False
    dark_side: tuple[int, int] | None = None
    ended_dark: bool = False


@dataclass(frozen=True)
class CameraReference:
    """Holds all that a `CameraMonitor` needs to go on after a restart."""

    columns: int = 0
    coil: int | None = None
    lanes: SavedLanes = SavedLanes()
    edges: SavedEdges = SavedEdges()
    streaks: tuple[Streak, ...] = ()


class Levels:
    """Holds the mean logarithms of each lane's measures over its first frames.

    A lane stops learning after those frames, so that a slow decline does not move its reference.
    """

    def __init__(self, lanes: int, saved: SavedLevels | None = None) -> None:
        self.means = np.zeros((MEASURES, lanes))
        self.frames = np.zeros(lanes)
        if saved and len(saved.frames) == lanes:
            self.means[:] = saved.means
            self.frames[:] = saved.frames

    def saved(self) -> SavedLevels:
        means = tuple(tuple(row) for row in self.means.round(3).tolist())
        return SavedLevels(means, tuple(self.frames.round(3).tolist()))

    def change(self, levels: Floats, lanes: slice) -> Floats:
        """Returns how far these levels lie above the reference, or 0 for a lane that has none."""
        return np.asarray((levels - self.means[:, lanes]) * (self.frames[lanes] > 0))

    def learn(self, levels: Floats, lanes: slice, weight: float, max_frames: float) -> bool:
        """Adds a frame to the lanes that are still learning, and says whether there are any."""
        frames = self.frames[lanes]
        learning = frames < max_frames
        if not np.count_nonzero(learning):
            return False
        weights = weight * learning
        frames += weights
        self.means[:, lanes] += (levels - self.means[:, lanes]) * (weights / frames)
        return True

    def clear(self) -> None:
        self.frames[:] = 0
