"""Brings the line's travel, the cameras' frames and the plant's coil ids together."""

from collections import deque
from dataclasses import replace

from inspector.config.station import Station
from inspector.domain.frames import Frame
from inspector.domain.readings import COIL_ID, WELD
from inspector.engine.clock import Clock
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.tracking.coils.ids import CoilIdReader
from inspector.engine.tracking.coils.pieces import PieceTracker
from inspector.engine.tracking.coils.tracker import CoilTracker
from inspector.engine.tracking.coils.weld_signal import WeldSignal
from inspector.engine.tracking.coils.welds import WeldTracker
from inspector.engine.tracking.motion.feed_timing import FeedTiming
from inspector.engine.tracking.motion.travel import StripKind, Travel, TravelState
from inspector.engine.tracking.positioning.frame_positioner import (
    FramePositioner,
    last_camera_m,
    strip_kind,
)
from inspector.engine.tracking.positioning.positioned import PlaceDoubt, PositionedFrame

_RETRACING_M = 0.5
_UNKNOWN_BREAK_S = 60.0  # For a restart over which the PC's clock was set back.
_REMEMBERED_SOURCE_IDS = 4


class StripTracker:
    """Owns the four parts of tracking: `travel`, `positioner`, `ids` and `coils`.

    A line with welds also has `welds`, and a line of separate pieces has `pieces`.
    """

    def __init__(self, station: Station, clock: Clock, before: Checkpoint) -> None:
        self._clock = clock
        now_s = clock.uptime_s()
        break_s = clock.time() - before.saved_at if before.travel else 0.0
        self.travel = Travel(
            strip_kind(station),
            station.line.speed_m_per_min / 60,
            before.travel or TravelState(head_m=last_camera_m(station)),
            saved_s=now_s - (break_s if break_s >= 0 else _UNKNOWN_BREAK_S),
            now_s=now_s,
        )
        self.positioner = FramePositioner(station, self.travel, before.progress)
        upstream_m = _upstream_m(station, COIL_ID)
        self.ids = CoilIdReader(
            before.coil_ids, self.travel, upstream_m, is_resumed=bool(before.coils)
        )
        self.coils = CoilTracker(station, clock, before.coils, before.coil_memory)
        self.weld_signal = WeldSignal(self.travel, _upstream_m(station, WELD))
        self.welds: WeldTracker | None = None
        self.pieces: PieceTracker | None = None
        if station.line.welds:
            self.welds = WeldTracker(station.line.welds, self.coils, self.ids.changes, before.welds)
        if station.line.pieces:
            self.pieces = PieceTracker(station.line.pieces, self.coils, self.ids.changes)
        self._source_names_coils = False
        self._entered_ids: list[str] = []
        self._source_ids = deque((coil.id for coil in before.coils), _REMEMBERED_SOURCE_IDS)

    @property
    def has_started(self) -> bool:
        """Whether there is a coil to book strip to."""
        return bool(self.coils.saved_coils)

    @property
    def is_real(self) -> bool:
        return self.travel.kind is StripKind.REAL

    @property
    def next_engine_continues_coils(self) -> bool:
        """On a real line, coils that have ids stay open over an orderly restart."""
        newest = self.coils.newest
        has_ids = newest is not None and (newest.named or self.coils.plant_names_coils)
        return self.is_real and has_ids

    def advance(self) -> float:
        """Brings the travel up to the present, and returns the uptime."""
        self.travel.advance(self._clock.uptime_s())
        return self.travel.now_s

    def enter_id(self, coil_id: str) -> None:
        """Takes an id that a person has entered. Its coil starts with the next frames."""
        self._entered_ids.append(coil_id)

    def read_weld_signal(self, value: float | None, feed: FeedTiming) -> None:
        weld = self.weld_signal.read(value, feed)
        if weld and self.welds and self.has_started:
            self.welds.add(weld)

    def change_coils_at_welds(self) -> None:
        assert self.welds is not None
        has_ids = self.coils.plant_names_coils or self._source_names_coils
        self.welds.change_coils(
            self.travel.head_m,
            has_ids=has_ids or bool(self.ids.changes),
            is_retracing=self._is_retracing,
        )

    def take(self) -> tuple[list[PositionedFrame], list[PlaceDoubt]]:
        """Starts the coils that are due, and returns what has been positioned since last time."""
        frames, doubts = self.positioner.take()
        start_m = self.positioner.start_m
        if start_m is None or not (frames or self.has_started):
            return frames, doubts
        for positioned in frames:
            if positioned.frame and positioned.frame.coil_id and self.ids.id is None:
                self._begin_from_source(positioned.frame, positioned.run_m, start_m)
        if not self.has_started:
            self.coils.begin(None, start_m, partial=self.is_real and self.welds is not None)
        self._begin_from_plant()
        if self._entered_ids:
            reached_m = max((each.run_m for each in frames), default=self.positioner.placed_m)
            self._take_entered_ids(reached_m)
        return frames, doubts

    @property
    def _is_retracing(self) -> bool:
        return self.positioner.retraced_m > _RETRACING_M

    def _take_entered_ids(self, reached_m: float) -> None:
        """Where the cameras start the coils, an id is for the first coil that has none."""
        cameras_start_coils = self.pieces or (self.welds and not self.coils.plant_names_coils)
        if not cameras_start_coils:
            while self._entered_ids:
                self.coils.begin(self._entered_ids.pop(0), reached_m)
            return
        newest = self.coils.saved_coils[-1]
        is_on_strip = self.pieces is None or bool(self.pieces.pieces)
        if is_on_strip and not newest.named:
            self.coils.name(newest.key, self._entered_ids[-1], is_from_feed=False)
            self._entered_ids.clear()

    def _begin_from_source(self, frame: Frame, run_m: float, start_m: float) -> None:
        """Starts the coil that a frame of the simulator names."""
        assert frame.coil_id is not None
        self._source_names_coils = True
        if frame.coil_id in self._source_ids:
            return
        self._source_ids.append(frame.coil_id)
        head_m = run_m - frame.coil_position_m
        self.coils.begin(frame.coil_id, max(head_m, start_m), partial=head_m < start_m - 1e-6)

    def _begin_from_plant(self) -> None:
        head_m = self.travel.head_m
        if self.pieces:
            self.pieces.name_coils(head_m)
            return
        if self.welds:
            self.change_coils_at_welds()
        else:
            self._change_coils_at_ids(head_m)
        self.coils.settle(head_m, self.ids)

    def _change_coils_at_ids(self, head_m: float) -> None:
        changes = self.ids.changes
        while changes and (not self.ids.upstream_m or changes[0].early_m <= head_m):
            change = changes.popleft()
            if self.positioner.is_unproven:
                # Only the feed says where the change lies among the frames, and it may be wrong.
                change = replace(change, was_unseen=True)
            self.coils.change(change, is_retracing=self._is_retracing)


def _upstream_m(station: Station, reading: str) -> float:
    settings = station.parameter_settings(reading)
    return settings.upstream_m if settings else 0.0
