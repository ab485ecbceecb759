"""Holds what the window knows of the engine. It does not use Qt."""

import time
from collections import deque
from collections.abc import Callable, Sequence

from inspector.domain.alarms import Alarm, AlarmKind, AlarmList, most_urgent_first
from inspector.domain.frames import Side
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.link.history import SliceHistory
from inspector.link.messages import CloseUp, Slice, StationInfo, Status, TrendPoint, Update

ENGINE_LOST = AlarmKind("engine", "engine", Message(Code.ENGINE_LOST))
TREND_S = 300
_MAX_NO_UPDATE_S = 2.0
_MAX_TICK_GAP_S = 1.0
_HISTORY_BYTES = 64_000_000
_HISTORY_SLICES = 1_000
_MAX_CLOSE_UPS = 24


class LiveState:
    """Collects updates. `status` is None while the engine is lost, so no old figure looks new."""

    def __init__(
        self,
        clock: Callable[[], float] = time.monotonic,
        wall_clock: Callable[[], float] = time.time,
        *,
        is_replay: bool = False,
    ) -> None:
        self.is_replay = is_replay
        self._clock = clock
        self._wall_clock = wall_clock
        self._ticked_at = clock()
        self._heard_at = self._ticked_at
        self._own_alarms = AlarmList()  # The engine cannot report its own death.
        self._engine_alarms: tuple[Alarm, ...] = ()
        self._histories: dict[Side, SliceHistory] = {}
        self.setup: StationInfo | None = None
        self.status: Status | None = None
        self.close_ups: list[CloseUp] = []  # Newest first.
        self.last_critical: CloseUp | None = None
        self.trend: deque[TrendPoint] = deque(maxlen=TREND_S + 1)

    @property
    def alarms(self) -> tuple[Alarm, ...]:
        """Returns the most urgent first. If the engine is lost, that alarm leads."""
        alarms = (*self._own_alarms.listed, *self._engine_alarms)
        return alarms if self.engine_lost else most_urgent_first(alarms)

    @property
    def horn_sounds(self) -> bool:
        audible = self._own_alarms.listed if self.engine_lost else self.alarms
        return any(alarm.is_sounding for alarm in audible)

    @property
    def engine_lost(self) -> bool:
        return any(alarm.active for alarm in self._own_alarms.listed)

    @property
    def sides(self) -> list[Side]:
        return list(self._histories) or ["top"]

    def slices(self, side: Side) -> Sequence[Slice]:
        return self._histories[side].slices if side in self._histories else ()

    def apply(self, update: Update) -> None:
        if self.setup is None or update.info.run_id != self.setup.run_id:
            sides = sorted({camera.side for camera in update.info.cameras}, reverse=True)
            max_bytes = _HISTORY_BYTES // len(sides)
            self._histories = {side: SliceHistory(max_bytes, _HISTORY_SLICES) for side in sides}
            if self.is_replay:
                self.last_critical = None
            self.trend.clear()
            self.close_ups = []
        self.setup = update.info
        self._engine_alarms = update.status.alarms
        self.trend.extend(update.trend)
        for piece in update.slices:
            self._histories[update.info.cameras[piece.camera].side].add(piece)
        for close_up in update.close_ups:
            self._add_close_up(close_up)
        if not update.status.is_stuck:
            self.status = update.status
            self._heard_at = self._clock()
            self._own_alarms.end(ENGINE_LOST.key, self._wall_clock())
        else:
            self._lose_engine()

    def tick(self) -> None:
        now = self._clock()
        if now - self._ticked_at > _MAX_TICK_GAP_S:
            self._heard_at = now  # This window was paused, so the engine is not to blame.
        self._ticked_at = now
        self._own_alarms.tick(self._wall_clock())
        if now - self._heard_at > _MAX_NO_UPDATE_S:
            self._lose_engine()

    def acknowledge(self, alarm: Alarm) -> bool:
        """Acknowledges the window's own alarm. Returns False for one that the engine holds."""
        self._own_alarms.acknowledge(alarm.key, alarm.total, "", self._wall_clock())
        return alarm.key == ENGINE_LOST.key

    def silence(self) -> None:
        self._own_alarms.silence("", self._wall_clock())

    def _lose_engine(self) -> None:
        self.status = None
        self._own_alarms.begin(
            ENGINE_LOST,
            Message(Code.ENGINE_SILENT),
            self._wall_clock(),
        )

    def _add_close_up(self, close_up: CloseUp) -> None:
        for history in self._histories.values():
            history.rename_marks(close_up)
        replaced = {close_up.defect.id, *close_up.absorbed}
        others = [other for other in self.close_ups if other.defect.id not in replaced]
        newest_first = sorted([close_up, *others], key=lambda each: -each.defect.id)
        self.close_ups = newest_first[:_MAX_CLOSE_UPS]
        if close_up.defect.critical:
            self.last_critical = close_up
