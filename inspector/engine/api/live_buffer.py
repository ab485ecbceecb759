"""Keeps the recent past in bounded memory, for any window that asks."""

from collections import OrderedDict, deque
from itertools import takewhile

from inspector.domain.messages.message import text_of
from inspector.engine.booking.results import Booking
from inspector.link.history import SliceHistory
from inspector.link.messages import CloseUp, Slice, StationInfo, Status, TrendPoint, Update

_MAX_SLICE_BYTES = 8_000_000
_MAX_SLICES = 200
_MAX_CLOSE_UPS = 24
_MAX_TREND_POINTS = 600


class LiveBuffer:
    """Every entry is numbered, so that a client can ask for what follows its cursor."""

    def __init__(self) -> None:
        self._cursor = 0
        self._history = SliceHistory(_MAX_SLICE_BYTES, _MAX_SLICES)
        self._slice_numbers: deque[int] = deque(maxlen=_MAX_SLICES)
        self._close_ups: OrderedDict[int, tuple[int, CloseUp]] = OrderedDict()  # By defect id.
        self._last_critical: tuple[int, CloseUp] | None = None  # It outlasts lesser defects.
        self._trend: deque[tuple[int, TrendPoint]] = deque(maxlen=_MAX_TREND_POINTS)

    def add_booking(self, booking: Booking) -> None:
        for gap in booking.gaps:
            note = text_of(gap.record.cause)
            self._add_slice(Slice(booking.camera, gap.stretch, None, note=note))
        for booked in booking.defects:
            self._add_close_up(booked.close_up)
        if booking.empty_line:
            self._add_slice(booking.empty_line)
        if frame := booking.frame:
            piece = Slice(
                booking.camera,
                frame.record.stretch,
                frame.preview,
                marks=frame.marks,
                edge_mm=frame.record.edge_mm,
                note=booking.origin,
            )
            self._add_slice(piece)

    def add_trend(self, point: TrendPoint) -> None:
        self._trend.append((self._next_number(), point))

    def since(self, cursor: int, info: StationInfo, status: Status) -> Update:
        new_slices = sum(number > cursor for number in self._slice_numbers)
        close_ups = dict(filter(None, [self._last_critical, *self._close_ups.values()]))
        trend = list(takewhile(lambda entry: entry[0] > cursor, reversed(self._trend)))
        return Update(
            info,
            status,
            self._cursor,
            slices=tuple(self._history.slices)[-new_slices:] if new_slices else (),
            close_ups=tuple(close_ups[number] for number in sorted(close_ups) if number > cursor),
            trend=tuple(point for _, point in reversed(trend)),
        )

    def _add_slice(self, piece: Slice) -> None:
        self._history.add(piece)
        self._slice_numbers.append(self._next_number())

    def _add_close_up(self, close_up: CloseUp) -> None:
        for defect_id in (close_up.defect.id, *close_up.absorbed):
            self._close_ups.pop(defect_id, None)
        self._history.rename_marks(close_up)
        entry = (self._next_number(), close_up)
        self._close_ups[close_up.defect.id] = entry
        if close_up.defect.critical:
            self._last_critical = entry
        if len(self._close_ups) > _MAX_CLOSE_UPS:
            self._close_ups.popitem(last=False)

    def _next_number(self) -> int:
        self._cursor += 1
        return self._cursor
