"""Keeps frames in order while several threads inspect them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from inspector.engine.booking.results import InspectedFrame
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.vision.model import Model


@dataclass(eq=False)
class PendingFrame:
    """A frame or a gap that has been positioned, and has not been booked yet."""

    positioned: PositionedFrame
    model: Model
    admitted_s: float
    result: InspectedFrame | None = None


class FrameQueue:
    """It is not thread-safe."""

    def __init__(self) -> None:
        self._pending: deque[PendingFrame] = deque()
        self._uninspected: deque[PendingFrame] = deque()

    def __len__(self) -> int:
        return len(self._pending)

    @property
    def oldest_admitted_s(self) -> float | None:
        return self._pending[0].admitted_s if self._pending else None

    def add(self, positioned: PositionedFrame, model: Model, now_s: float) -> None:
        """A gap needs no inspection, but waits for the frames before it."""
        pending = PendingFrame(positioned, model, now_s)
        self._pending.append(pending)
        if positioned.frame is None:
            pending.result = InspectedFrame(
                positioned, model.identity, fault=positioned.fault, detail=positioned.detail
            )
        else:
            self._uninspected.append(pending)

    def take_uninspected(self) -> PendingFrame | None:
        return self._uninspected.popleft() if self._uninspected else None

    def take_ready(self) -> Iterator[InspectedFrame]:
        """Yields the results in order, up to the first frame that is still being inspected."""
        while self._pending and (result := self._pending[0].result):
            self._pending.popleft()
            yield result
