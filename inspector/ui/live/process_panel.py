"""Shows each reading with its unit, age, quality and recent values."""

from itertools import groupby

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from inspector.domain.defects import type_label
from inspector.domain.readings import ReadingQuality, format_value
from inspector.link.messages import DeviceState, ShownReading
from inspector.ui.client.state import LiveState
from inspector.ui.common import theme
from inspector.ui.common.widgets import Button, ElidedText, Panel, Text, column, restyle, row, tip
from inspector.ui.live.strip_painter import paint_text

_TILE_WIDTH_PX = 184
_TILE_HEIGHT_PX = 44
_GAP_PX = 4
_SPARK_POINTS = 60


class ProcessPanel(Panel):
    entry_wanted = Signal(str)

    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self.tiles = _Tiles(state)
        self.devices = ElidedText(role="muted")
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(self.tiles)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = row(Text("PROCESS", "heading"), (self.devices, 1), spacing=12)
        if not state.is_replay:
            heading.addWidget(Button("Enter…", lambda: self.entry_wanted.emit(""), role="small"))
            self.tiles.chosen.connect(self.entry_wanted)
        layout = column(heading, (scroll, 1), spacing=5)
        layout.setContentsMargins(12, 7, 10, 8)
        self.setLayout(layout)

    def refresh(self) -> None:
        status = self._state.status
        devices = status.devices if status else ()
        faulty_first = sorted(devices, key=lambda device: not device.fault)
        lines = [_device_text(device) for device in faulty_first]
        unusable = sum(not reading.quality.usable for reading in status.readings) if status else 0
        if unusable:
            lines.insert(0, f"{unusable} not usable")
        self.devices.setText("  ·  ".join(lines))
        self.devices.setToolTip(tip("\n".join(lines)))
        restyle(self.devices, "short", bool(unusable) or any(device.fault for device in devices))
        self.tiles.show_readings(status.readings if status else ())


class _Tiles(QWidget):
    chosen = Signal(str)

    def __init__(self, state: LiveState) -> None:
        super().__init__()
        self._state = state
        self.readings: tuple[ShownReading, ...] = ()
        self._painted: object = None

    def show_readings(self, readings: tuple[ShownReading, ...]) -> None:
        """Repaints the readings once a second, and at once if a quality changes."""
        self.readings = readings
        status = self._state.status
        moment = None
        if status:
            moment = status.time if self._state.is_replay else int(status.time)
        content = (moment, [reading.quality for reading in readings])
        if content != self._painted:
            self._painted = content
            self._fit()
            self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if reading := self._at(event.position()):
            self.chosen.emit(reading.name)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            reading = self._at(QPointF(event.pos()))
            if reading:
                QToolTip.showText(event.globalPos(), tip(_explained(reading)), self)
                return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.readings:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "No readings")
            for box, reading in zip(self._boxes(), self.readings, strict=True):
                if box.intersects(QRectF(event.rect())):
                    self._paint_tile(painter, box, reading)

    def _boxes(self) -> list[QRectF]:
        columns = max((self.width() + _GAP_PX) // (_TILE_WIDTH_PX + _GAP_PX), 1)
        width = (self.width() + _GAP_PX) // columns
        places = (divmod(index, columns) for index in range(len(self.readings)))
        return [
            QRectF(x * width, y * (_TILE_HEIGHT_PX + _GAP_PX), width - _GAP_PX, _TILE_HEIGHT_PX)
            for y, x in places
        ]

    def _fit(self) -> None:
        boxes = self._boxes()
        self.setMinimumHeight(round(boxes[-1].bottom()) if boxes else 0)

    def _at(self, point: QPointF) -> ShownReading | None:
        for box, reading in zip(self._boxes(), self.readings, strict=True):
            if box.contains(point):
                return reading
        return None

    def _paint_tile(self, painter: QPainter, box: QRectF, reading: ShownReading) -> None:
        painter.fillRect(box, QColor(theme.RAISED))
        upper = QRectF(box.left() + 7, box.top() + 3, box.width() - 14, 16)
        lower = upper.translated(0, 18).adjusted(0, 0, 0, 3)
        usable = reading.quality.usable
        flag, colour = _flag(reading)
        painter.setFont(theme.font(11, bold=colour != theme.MUTED))
        flag_width = painter.fontMetrics().horizontalAdvance(flag)
        paint_text(painter, upper.adjusted(upper.width() - flag_width - 1, 0, 2, 0), flag, colour)
        painter.setFont(theme.font(11))
        paint_text(
            painter, upper.adjusted(0, 0, -flag_width - 6, 0), type_label(reading.name), theme.MUTED
        )
        number = theme.font(16, bold=usable)
        number.setStrikeOut(not usable and reading.value is not None)
        painter.setFont(number)
        text = format_value(reading.value) or theme.UNKNOWN
        paint_text(painter, lower, text, theme.TEXT if usable else theme.MUTED)
        lower.setLeft(lower.left() + painter.fontMetrics().horizontalAdvance(text) + 4)
        painter.setFont(theme.font(11))
        paint_text(painter, lower.adjusted(0, 3, 0, 0), reading.unit, theme.MUTED)
        self._paint_history(
            painter, QRectF(box.right() - 73, lower.top() + 3, 66, 14), reading.name
        )

    def _paint_history(self, painter: QPainter, box: QRectF, name: str) -> None:
        """Paints the last minute, with a break wherever the reading was not usable."""
        values = [point.values.get(name) for point in list(self._state.trend)[-_SPARK_POINTS:]]
        known = [value for value in values if value is not None]
        if not known:
            return
        middle = (min(known) + max(known)) / 2
        # The span is at least 1% of the value, so that noise looks small.
        span = max(max(known) - min(known), abs(middle) / 100, 1e-9)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QColor(theme.ACCENT))
        by_age = enumerate(values, start=1 - len(values))
        for is_known, run in groupby(by_age, lambda point: point[1] is not None):
            if is_known:
                points = [
                    QPointF(
                        box.right() + ago * box.width() / _SPARK_POINTS,
                        box.center().y() - ((value or 0) - middle) / span * box.height(),
                    )
                    for ago, value in run
                ]
                painter.drawPolyline(points)
        painter.restore()


def _device_text(device: DeviceState) -> str:
    refused = f", {device.noise} refused" if device.noise else ""
    return f"{device.address}: {device.fault or 'connected'}{refused}"


def _flag(reading: ShownReading) -> tuple[str, str]:
    """Returns the text and the colour for the corner of a reading's tile."""
    if reading.quality is ReadingQuality.MISSING:
        return "MISSING", theme.WARNING
    if not reading.quality.usable:
        age = f" {_age(reading)}" if reading.quality is ReadingQuality.STALE else ""
        return reading.quality.replace("_", " ").upper() + age, theme.WARNING
    if reading.upstream:
        return "ON ITS WAY", theme.WARNING
    if reading.trained:
        is_good = reading.quality is ReadingQuality.GOOD
        text = "UNTRAINED" if is_good else "MANUAL, UNTRAINED"
        return text, theme.WARNING
    if reading.quality is ReadingQuality.MANUAL:
        return "MANUAL", theme.ACCENT
    return _age(reading), theme.MUTED


def _age(reading: ShownReading) -> str:
    age_s = reading.age_s or 0.0
    if age_s < 10:
        return f"{age_s:.1f} s"
    if age_s < 100:
        return f"{age_s:.0f} s"
    if age_s < 100 * 60:
        return f"{age_s / 60:.0f} min"
    return f"{age_s / 3600:.0f} h"


def _explained(reading: ShownReading) -> str:
    lines = [f"{reading.name}: {reading.quality.replace('_', ' ')}"]
    if reading.source:
        lines.append(f"From {reading.source}, {_age(reading)} ago")
    if reading.trained:
        lines.append(f"The model was trained only on {reading.trained}")
    if reading.upstream:
        lines.append("The steel that it was measured on has not reached the camera")
    if reading.upstream or not reading.quality.usable:
        lines.append("It reaches the model as missing")
    if reading.refused:
        lines.append(f"Values refused so far: {reading.refused}")
    return "\n".join(lines)
