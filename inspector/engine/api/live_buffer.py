"""The recent past, kept in bounded memory for any window that asks."""

from collections import OrderedDict, deque
from itertools import takewhile

from inspector.link.history import SliceHistory
from inspector.link.messages import CloseUp, Slice, StationInfo, Status, TrendPoint, Update

_SLICE_BYTES = 8_000_000
_SLICES = 200
_CLOSE_UPS = 24
_TREND_POINTS = 600


class LiveBuffer:
    """Every entry is numbered, so that a client can ask for what follows its cursor."""

    def __init__(self) -> None:
        self._cursor = 0
        self._history = SliceHistory(_SLICE_BYTES, _SLICES)
        self._slice_numbers: deque[int] = deque(maxlen=_SLICES)
        self._close_ups: OrderedDict[int, tuple[int, CloseUp]] = OrderedDict()
        self._last_critical: tuple[int, CloseUp] | None = None
        self._trend: deque[tuple[int, TrendPoint]] = deque(maxlen=_TREND_POINTS)

    def add_slice(self, piece: Slice) -> None:
        self._history.add(piece)
        self._slice_numbers.append(self._next())

    def add_close_up(self, close_up: CloseUp) -> None:
        for defect_id in (close_up.defect.id, *close_up.absorbed):
            self._close_ups.pop(defect_id, None)
        entry = self._close_ups[close_up.defect.id] = (self._next(), close_up)
        if close_up.defect.critical:
            self._last_critical = entry  # However many lesser defects follow it.
        if len(self._close_ups) > _CLOSE_UPS:
            self._close_ups.popitem(last=False)

    def add_trend(self, point: TrendPoint) -> None:
        self._trend.append((self._next(), point))

    def since(self, cursor: int, setup: StationInfo, status: Status) -> Update:
        close_ups = dict(filter(None, [self._last_critical, *self._close_ups.values()]))
        unseen = sum(number > cursor for number in self._slice_numbers)
        trend = list(takewhile(lambda entry: entry[0] > cursor, reversed(self._trend)))
        return Update(
            setup,
            status,
            self._cursor,
            tuple(self._history.slices)[-unseen:] if unseen else (),
            tuple(close_up for number, close_up in sorted(close_ups.items()) if number > cursor),
            tuple(point for _, point in reversed(trend)),
        )

    def _next(self) -> int:
        self._cursor += 1
        return self._cursor
