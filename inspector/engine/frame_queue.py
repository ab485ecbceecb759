"""Keeps frames in order while several threads inspect them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from inspector.config.cameras import Camera
from inspector.engine.booking.results import InspectedFrame
from inspector.engine.tracking.coils.totals import TINY_M
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.vision.following import SceneFollower, SceneQueue
from inspector.vision.model import Model
from inspector.vision.scene import Scene

_SLOWEST_PX_PER_S = 3e6  # One free core is several times as fast.


@dataclass(eq=False)
class PendingFrame:
    """A frame or a gap that has been positioned, and has not been booked yet."""

    positioned: PositionedFrame
    model: Model
    admitted_s: float
    result: InspectedFrame | None = None
    read_scene: Callable[[], Scene] | None = None  # A gap has none.

    def scene(self) -> Scene:
        """Finds the frame's edges, with what the frames before it show. It needs no lock."""
        assert self.read_scene is not None
        return self.read_scene()


class FrameQueue:
    """It is not thread-safe."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._scenes = [
            SceneQueue(SceneFollower(backlit=camera.backlit, is_played=camera.is_played))
            for camera in cameras
        ]
        self._last_ends_m: dict[int, float] = {}
        self._pending: deque[PendingFrame] = deque()
        self._uninspected: deque[PendingFrame] = deque()

    def __len__(self) -> int:
        return len(self._pending)

    @property
    def oldest_due_s(self) -> float | None:
        """Returns when the oldest frame should have been inspected. A large one takes longer."""
        if not self._pending:
            return None
        oldest = self._pending[0]
        pixels = oldest.positioned.image.size if oldest.positioned.frame else 0
        return oldest.admitted_s + pixels / _SLOWEST_PX_PER_S

    def add(self, positioned: PositionedFrame, model: Model, now_s: float) -> None:
        """A gap needs no inspection, but waits for the frames before it."""
        pending = PendingFrame(positioned, model, now_s)
        self._pending.append(pending)
        if positioned.frame is None:
            pending.result = InspectedFrame(
                positioned, model.identity, fault=positioned.fault, detail=positioned.detail
            )
        else:
            scenes = self._scenes[positioned.camera]
            pending.read_scene = scenes.add(positioned.image, adjoins=self._adjoins(positioned))
            self._last_ends_m[positioned.camera] = positioned.end_m
            self._uninspected.append(pending)

    def _adjoins(self, positioned: PositionedFrame) -> bool:
        """Says whether a frame's first row follows the last row of the camera's frame before."""
        end_m = self._last_ends_m.get(positioned.camera)
        if end_m is None or positioned.overlap or positioned.length_m <= TINY_M:
            return False
        return abs(positioned.run_m - end_m) <= TINY_M

    def take_uninspected(self) -> PendingFrame | None:
        return self._uninspected.popleft() if self._uninspected else None

    def take_ready(self) -> Iterator[InspectedFrame]:
        """Yields the results in order, up to the first frame that is still being inspected."""
        while self._pending and (result := self._pending[0].result):
            self._pending.popleft()
            yield result
