"""Lays out the views of one station, and feeds them from the link on a timer."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import (
    QHBoxLayout,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from inspector.domain.alarms import Alarm
from inspector.link.client import LinkClient
from inspector.link.messages import CloseUp
from inspector.ui.banner import Banner
from inspector.ui.close_ups import CloseUps
from inspector.ui.figures import Figures
from inspector.ui.header import Header
from inspector.ui.horn import Horn
from inspector.ui.state import LiveState
from inspector.ui.station import Station
from inspector.ui.strip_panel import StripPanel
from inspector.ui.theme import Panel, Text
from inspector.ui.trend import TrendPanel

_FRAME_MS = 33
_READABLE_S = 0.25  # Figures and close-ups change no faster than they can be read.


class LiveView(QWidget):
    def __init__(self, station: Station) -> None:
        super().__init__()
        self._station = station
        self._link = LinkClient(station.data_dir)
        self.state = state = LiveState()
        self.horn = Horn(self)
        self.header = Header()
        self.banner = Banner(state)
        self.strip = StripPanel(state)
        self.trend = TrendPanel(state)
        self.figures = Figures()
        self.close_ups = CloseUps(state)
        self._lay_out()
        self.header.open_button.setVisible(station.trial)
        self.banner.acknowledged.connect(self._acknowledge)
        self.strip.overlay_changed.connect(self.close_ups.set_overlay)
        self.close_ups.chosen.connect(self._show_defect)
        self._ticked_at, self._read_at = time.monotonic(), 0.0
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def disconnect_from_engine(self) -> None:
        self._timer.stop()
        self.horn.set_sounding(False)
        self._link.close()

    def _lay_out(self) -> None:
        latest = Panel()
        inside = QVBoxLayout(latest)
        inside.setContentsMargins(10, 9, 10, 10)
        inside.addWidget(Text("LATEST DEFECTS", "heading"))
        inside.addWidget(self.close_ups, 1)
        left, right, body, page = QVBoxLayout(), QVBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        left.addWidget(self.strip, 39)
        left.addWidget(self.trend, 11)
        right.addWidget(self.figures)
        right.addWidget(latest, 1)
        body.addLayout(left, 71)
        body.addLayout(right, 29)
        page.addWidget(self.header)
        page.addWidget(self.banner)
        page.addLayout(body, 1)
        page.setContentsMargins(10, 8, 10, 10)
        for layout in (left, right, body, page):
            layout.setSpacing(8)

    def _tick(self) -> None:
        now, state = time.monotonic(), self.state
        if update := self._link.poll():
            state.apply(update)
        self._link.ask()
        state.tick()
        self.banner.refresh()
        self.horn.set_sounding(state.horn_sounds)
        self.strip.refresh(now - self._ticked_at)
        self._ticked_at = now
        if now - self._read_at >= _READABLE_S:
            self._read_at = now
            self.header.refresh(self._station.name, state.setup, self._notices())
            self.figures.show_status(state.status)
            self.trend.refresh()
            self.banner.restart.setVisible(state.engine_lost and not self._station.is_running())
            if not self.strip.view.is_held:
                self.close_ups.refresh()

    def _notices(self) -> list[str]:
        notices = [self.horn.fault]
        if setup := self.state.setup:
            notices += setup.notices
            if setup.settings_digest != self._station.settings_digest:
                notices.append(
                    "The station file has changed; stop and start the station to apply it"
                )
        return list(filter(None, notices))

    def _acknowledge(self, alarm: Alarm) -> None:
        if not self.state.acknowledge(alarm):
            self._link.acknowledge(((alarm.key, alarm.total),))

    def _show_defect(self, close_up: CloseUp) -> None:
        if not self.strip.view.show_defect(close_up):
            QToolTip.showText(QCursor.pos(), "This stretch of strip is no longer in memory.")
