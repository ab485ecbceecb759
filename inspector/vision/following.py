"""Carries what one frame shows about the strip on to the next frame."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace

import cv2
import numpy as np

from inspector.domain.pixels import Pixels
from inspector.vision.edges import Strip
from inspector.vision.scene import Memory, Scene, read_scene

ABOVE_ROWS = 32
_MIN_BACKLIT_FRAMES = 3  # A backlight is expected from then on, once this many frames show it.
_SEAM_GROUP_PX = 4
_MAX_SEAM_RATIO = 2.0
_SEAM_NOISE = 1.5
_SAME_EDGE_PX = 4
_MIN_RELATED_FRAMES = 3


class SceneFollower:
    """Reads one camera's frames in order. It is not thread-safe.

    `is_played` says that the frames come from files, which may be unrelated images.
    """

    def __init__(self, *, backlit: bool | None = None, is_played: bool = False) -> None:
        self._backlit = backlit
        self._is_played = is_played
        self._memory = Memory()
        self._last: Scene | None = None
        self._backlit_frames = 0
        self._related_frames = 0

    def read(self, image: Pixels, *, adjoins: bool = True) -> Scene:
        """Takes the next frame. `adjoins` says that it starts where the last one ended."""
        last = self._last
        memory = self._memory
        scene = None
        if last is None or last.image.shape[1] != image.shape[1]:
            memory = Memory()
        elif not adjoins:
            memory = replace(memory, track=None, above=None)
        elif _goes_on(last.image, image):
            self._related_frames += 1
        else:
            memory = replace(memory, above=None)
            alone = read_scene(image, self._backlit) if self._is_played else None
            if alone and not self._is_related(last.strip, alone):
                memory = Memory()
                scene = alone
        scene = scene or read_scene(image, self._backlit, memory)
        self._remember(scene, memory)
        return scene

    def _is_related(self, last: Strip, alone: Scene) -> bool:
        """Says whether a file shows the same strip as the last, though their rows do not match."""
        strip = alone.strip
        if not (strip.area_px and last.area_px):
            return True  # An empty image says nothing new about the line.
        columns = alone.image.shape[1]
        before = np.array([last.left[-1], columns - last.right[-1]])
        now = np.array([strip.left[0], columns - strip.right[0]])
        # Unrelated images seldom have an edge in the same place.
        if ((now > 0) & (np.abs(now - before) <= _SAME_EDGE_PX)).any():
            self._related_frames += 1
            return True
        was_one_strip = self._related_frames >= _MIN_RELATED_FRAMES
        self._related_frames = 0
        return was_one_strip

    def _remember(self, scene: Scene, before: Memory) -> None:
        self._last = scene
        sees_dark_edge = not scene.backlit and scene.search.background is not None
        if not before.backlit or sees_dark_edge:
            self._backlit_frames = 0
        self._backlit_frames += scene.backlit
        is_backlit = scene.backlit or self._backlit_frames >= _MIN_BACKLIT_FRAMES
        # The level of a backlight must not be taken for that of a dark background.
        is_white = scene.backlit or scene.white_search is not None
        keeps_level = is_white == bool(is_backlit or self._backlit)
        background = (scene.white_search or scene.search).background
        has_whole_rows = scene.strip.area_px and not scene.strip.ends
        self._memory = Memory(
            backlit=is_backlit,
            background=background if keeps_level else None,
            track=scene.strip.track,
            above=scene.image[-ABOVE_ROWS:] if has_whole_rows else None,
        )


class SceneQueue:
    """Lets several threads read one camera's frames, with the results of reading them in order."""

    def __init__(self, follower: SceneFollower) -> None:
        self._follower = follower
        self._waiting: deque[tuple[Pixels, bool, Future[Scene]]] = deque()
        self._lock = threading.Lock()

    def add(self, image: Pixels, *, adjoins: bool) -> Callable[[], Scene]:
        """Takes the next frame, and does no work yet. Any thread may call the result."""
        result: Future[Scene] = Future()
        self._waiting.append((image, adjoins, result))
        return lambda: self._read_up_to(result)

    def _read_up_to(self, wanted: Future[Scene]) -> Scene:
        """Reads the earlier frames too, so that no thread has to wait for another to come."""
        with self._lock:
            while not wanted.done():
                image, adjoins, result = self._waiting.popleft()
                try:
                    result.set_result(self._follower.read(image, adjoins=adjoins))
                except Exception as error:  # It belongs to that frame alone.
                    result.set_exception(error)
        return wanted.result()


def _goes_on(before: Pixels, image: Pixels) -> bool:
    """Says whether the rows at both sides of a border are as alike as other neighbouring rows."""
    if min(len(before), len(image)) < 2:
        return False
    size = (max(image.shape[1] // _SEAM_GROUP_PX, 1), 4)
    rows = cv2.resize(np.vstack([before[-2:], image[:2]]), size, interpolation=cv2.INTER_AREA)
    earlier, seam, later = cv2.absdiff(rows[1:], rows[:-1]).mean(axis=1)
    return bool(seam <= _MAX_SEAM_RATIO * max(earlier, later) + _SEAM_NOISE)
