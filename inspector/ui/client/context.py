"""Gathers what the pages of one window share."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from inspector.launcher.engine_handle import EngineHandle
from inspector.ui.client.catalog import SessionCatalog
from inspector.ui.client.engine import EngineClient
from inspector.ui.client.operator import Operator


class PageContext(QObject):
    """Holds the parts that pages work with. With no `station`, they only show what is stored."""

    ticked = Signal(float)  # It carries the seconds since the last tick.
    replay_wanted = Signal(object)  # It carries a `Bookmark`.
    restart_wanted = Signal()
    closed = Signal()

    def __init__(self, window: QWidget, station: EngineHandle | None, place: Path) -> None:
        super().__init__(window)
        self.station = station
        self.place = place  # A data folder, or one session's folder.
        self.operator = Operator(window, station.settings.engineer_pin if station else None)
        self.engine = EngineClient(window, station, place, self.operator)
        self.catalog = SessionCatalog(place)
        self.replay_time: float | None = None  # The time that the latest replay has reached.
