"""The header, the alarm banner, and under them one page at a time."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.domain.alarms import Alarm
from inspector.domain.timing import Every
from inspector.launcher.engine_handle import EngineHandle
from inspector.link.commands import KeepFrames
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.cameras.page import CamerasPage
from inspector.ui.client.context import PageContext
from inspector.ui.common.page import Bookmark, Page
from inspector.ui.common.widgets import column, reporting
from inspector.ui.dialogs.host import DialogHost
from inspector.ui.live.line_view import READABLE_S, LivePage
from inspector.ui.quality.page import QualityPage
from inspector.ui.replay.page import ReplayPage
from inspector.ui.shell.banner import Banner
from inspector.ui.shell.header import Header
from inspector.ui.shell.horn import Horn
from inspector.ui.teach.learn_tab import KEPT_FRAMES
from inspector.ui.teach.page import TeachPage

P = TypeVar("P", bound=Page)
_TICK_MS = 33
_PAGES: dict[str, Callable[[PageContext], Page]] = {
    "Live": LivePage,
    "Alarms": AlarmsPage,
    "Quality": QualityPage,
    "Replay": ReplayPage,
    "Teach": TeachPage,
    "Cameras": CamerasPage,
}
_NEED_A_STATION = (LivePage, CamerasPage)


class Desktop(QWidget):
    """Holds the pages. The banner is above them all, so live alarms are always in view."""

    def __init__(self, station: EngineHandle | None, place: Path) -> None:
        super().__init__()
        self.context = PageContext(self, station, place)
        self._engine = self.context.engine
        self.horn = Horn(self)
        self._kinds = [kind for kind in _PAGES.values() if station or kind not in _NEED_A_STATION]
        self._pages: dict[object, Page] = {}
        name = station.settings.name if station else place.name
        titles = [title for title, kind in _PAGES.items() if kind in self._kinds]
        self.header = Header(self.context, self.horn, name, titles)
        self.banner = Banner(self._engine)
        self.pages = QWidget()
        self._stack = QStackedLayout(self.pages)
        layout = column(self.header, self.banner, (self.pages, 1))
        layout.setContentsMargins(10, 8, 10, 10)
        self.setLayout(layout)
        self.banner.setVisible(station is not None)
        self._readable = Every(READABLE_S, time.monotonic)
        self.header.tabs.currentChanged.connect(lambda index: self._show(self._kinds[index]))
        self.banner.opened.connect(self._show_alarm)
        self.context.replay_wanted.connect(self.replay)
        self._ticked_at = time.monotonic()
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        self._show(self._kinds[0])

    def shut_down(self) -> None:
        """Lets go of the engine and the sessions. It does not wait for a read that is running."""
        self._timer.stop()
        self.horn.set_sounding(False)
        self._engine.close()
        self.context.closed.emit()
        self.context.catalog.close()

    def page(self, kind: type[P]) -> P:
        """Shows the page of this kind, and returns it."""
        self.header.tabs.setCurrentIndex(self._kinds.index(kind))
        page = self._pages[kind]
        assert isinstance(page, kind)
        return page

    def replay(self, bookmark: Bookmark) -> None:
        with reporting(self):
            self.page(ReplayPage).play(bookmark)

    def begin_teaching(self) -> None:
        """Keeps a new station's first frames, to learn its clean strip from."""
        self._engine.send(KeepFrames(KEPT_FRAMES))
        self.page(TeachPage)

    def _show(self, kind: Callable[[PageContext], Page]) -> None:
        if kind not in self._pages:
            self._pages[kind] = kind(self.context)
            self._stack.addWidget(self._pages[kind])
        self._stack.setCurrentWidget(self._pages[kind])

    def _show_alarm(self, alarm: Alarm) -> None:
        self.page(AlarmsPage).show_alarm(alarm)

    def _tick(self) -> None:
        self._engine.poll()
        self.horn.set_sounding(self._engine.state.horn_sounds)
        self.banner.refresh()
        if self._readable.due():
            self.header.refresh()
            self.banner.restart.setVisible(self._can_start_engine())
        self.context.catalog.tidy()
        now = time.monotonic()
        elapsed_s = now - self._ticked_at
        self._ticked_at = now
        self.context.ticked.emit(elapsed_s)

    def _can_start_engine(self) -> bool:
        station = self._engine.station
        # While the window is busy, it may be starting the station itself.
        if station is None or not self._engine.state.engine_lost or DialogHost.of(self).is_busy:
            return False
        return not station.is_running()
