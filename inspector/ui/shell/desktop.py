"""The header, the alarm banner, and under them one page at a time."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QStackedLayout, QWidget

from inspector.domain.alarms import Alarm
from inspector.domain.timing import Every
from inspector.launcher.engine_handle import EngineHandle
from inspector.link.commands import KeepFrames
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.client.console import Console
from inspector.ui.common.page import Bookmark, Page
from inspector.ui.common.widgets import column, reporting
from inspector.ui.dialogs.host import DialogHost
from inspector.ui.live.line_view import READABLE_S, LivePage
from inspector.ui.quality.page import QualityPage
from inspector.ui.replay.page import ReplayPage
from inspector.ui.shell.banner import Banner
from inspector.ui.shell.header import Header
from inspector.ui.teach.page import TeachPage
from inspector.ui.teach.steps import KEPT_FRAMES

P = TypeVar("P", bound=Page)
_PAGES: dict[str, Callable[[Console], Page]] = {
    "Live": LivePage,
    "Alarms": AlarmsPage,
    "Quality": QualityPage,
    "Replay": ReplayPage,
    "Teach": TeachPage,
}


class Desktop(QWidget):
    """Holds the pages. The banner is above them all, so live alarms are always in view."""

    def __init__(self, station: EngineHandle | None, place: Path) -> None:
        super().__init__()
        console = Console(self, station, place)
        self.console = console
        self._kinds = [kind for kind in _PAGES.values() if station or kind is not LivePage]
        self._pages: dict[object, Page] = {}
        name = station.settings.name if station else place.name
        titles = [title for title, kind in _PAGES.items() if kind in self._kinds]
        self.header = Header(console, name, titles)
        self.banner = Banner(console)
        self.pages = QWidget()
        self._stack = QStackedLayout(self.pages)
        layout = column(self.header, self.banner, (self.pages, 1))
        layout.setContentsMargins(10, 8, 10, 10)
        self.setLayout(layout)
        self.banner.setVisible(station is not None)
        self._readable = Every(READABLE_S, time.monotonic)
        self.header.tabs.currentChanged.connect(lambda index: self._show(self._kinds[index]))
        self.banner.opened.connect(self._show_alarm)
        console.replay_wanted.connect(self.replay)
        console.ticked.connect(self._tick)
        self._show(self._kinds[0])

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
        self.console.send(KeepFrames(KEPT_FRAMES))
        self.page(TeachPage)

    def _show(self, kind: Callable[[Console], Page]) -> None:
        if kind not in self._pages:
            self._pages[kind] = kind(self.console)
            self._stack.addWidget(self._pages[kind])
        self._stack.setCurrentWidget(self._pages[kind])

    def _show_alarm(self, alarm: Alarm) -> None:
        self.page(AlarmsPage).show_alarm(alarm)

    def _tick(self) -> None:
        self.banner.refresh()
        if self._readable.due():
            self.header.refresh()
            self.banner.restart.setVisible(self._can_start_engine())

    def _can_start_engine(self) -> bool:
        station = self.console.station
        # While the window is busy, it may be starting the station itself.
        if station is None or not self.console.state.engine_lost or DialogHost.of(self).is_busy:
            return False
        return not station.is_running()
