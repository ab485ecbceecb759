"""Brings the cameras' frames and the plant's coil ids together, on one strip."""

from collections import deque
from dataclasses import replace

from inspector.domain.frames import Frame
from inspector.engine.tracking.coils.ids import CoilIdReader
from inspector.engine.tracking.coils.tracker import CoilTracker
from inspector.engine.tracking.motion.travel import Travel
from inspector.engine.tracking.positioning.frame_positioner import FramePositioner
from inspector.engine.tracking.positioning.positioned import PlaceDoubt, PositionedFrame

_RETRACING_M = 0.5


class StripTracker:
    def __init__(
        self, positioner: FramePositioner, coils: CoilTracker, ids: CoilIdReader, travel: Travel
    ) -> None:
        self.positioner = positioner
        self._coils = coils
        self._ids = ids
        self._travel = travel
        self._source_ids: deque[str] = deque((coil.id for coil in coils.saved_coils), 4)

    def take(self, entered_ids: list[str]) -> tuple[list[PositionedFrame], list[PlaceDoubt]]:
        """Starts the coils that are due, and returns what the cameras have placed since last time.

        It empties `entered_ids`, which are those that people have entered by hand.
        """
        passages, doubts = self.positioner.take()
        start_m = self.positioner.start_m
        if start_m is None or not (passages or self._coils.saved_coils):
            return passages, doubts
        for passage in passages:
            if passage.frame and passage.frame.coil and self._ids.id is None:
                self._begin_from_source(passage.frame, passage.run_m, start_m)
        if not self._coils.saved_coils:
            self._coils.begin(None, start_m)
        self._begin_from_plant()
        while entered_ids:
            reached_m = max((p.run_m for p in passages), default=self.positioner.placed_m)
            self._coils.begin(entered_ids.pop(0), reached_m)
        return passages, doubts

    def _begin_from_source(self, frame: Frame, run_m: float, start_m: float) -> None:
        """The simulator knows its own coils."""
        assert frame.coil is not None
        if frame.coil in self._source_ids:
            return
        self._source_ids.append(frame.coil)
        head_m = run_m - frame.coil_position_m
        self._coils.begin(frame.coil, max(head_m, start_m), partial=head_m < start_m - 1e-6)

    def _begin_from_plant(self) -> None:
        changes, head_m = self._ids.changes, self._travel.head_m
        is_retracing = self.positioner.retraced_m > _RETRACING_M
        while changes and (not self._ids.upstream_m or changes[0].early_m <= head_m):
            change = changes.popleft()
            if self.positioner.is_unproven:
                # Only the feed says where the change lies among the pictures, and it may be wrong.
                change = replace(change, was_unseen=True)
            self._coils.change(change, is_retracing=is_retracing)
        self._coils.settle(head_m, self._ids)
