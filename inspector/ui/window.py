"""The window: opens, switches and closes stations."""

from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFileDialog, QMainWindow, QMessageBox

from inspector.ui.desktop import Desktop
from inspector.ui.station import OpenStation, Station
from inspector.ui.widgets import message, reporting


class MainWindow(QMainWindow):
    """It shows a running station, or else the sessions that are stored at a place."""

    def __init__(self, subject: Station | Path, open_station: OpenStation) -> None:
        super().__init__()
        self._open_station = open_station
        self._leaving = False
        self._show(subject)

    def open_station(self, target: Path | None) -> None:
        """A trial ends when another station has started. A real station goes on."""
        with reporting(self):
            station, before = self._open_station(target), self._station
            same = before and before.settings.data_dir == station.settings.data_dir
            if before and same:
                before.stop()
            station.start()
            self.desktop.console.close()
            if before and not same and before.file is None:
                before.stop()
            self._show(station)

    def leave(self) -> None:
        """Closes without a question, and stops the station if this window started it."""
        self._leaving = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        station = self._station
        stop = bool(station) and (self._leaving or self._ask_whether_to_stop())
        if stop is None:
            event.ignore()
            return
        self.desktop.console.close()
        if station and stop and (station.started_here or not self._leaving):
            station.stop()

    def _show(self, subject: Station | Path) -> None:
        station = self._station = None if isinstance(subject, Path) else subject
        place = subject if isinstance(subject, Path) else subject.settings.data_dir
        self.desktop = Desktop(station, place)
        menu = self.desktop.header.menu
        if station is None or station.file is None:
            menu.addAction(
                "Open a station file…", lambda: self._choose("Station file", "*.yaml *.yml")
            )
            menu.addAction("Open a folder of images…", self._choose_folder)
            menu.addAction("Open a video…", lambda: self._choose("Video of steel strip", "*"))
            menu.addAction("Open the simulated line", lambda: self.open_station(None))
        self.setCentralWidget(self.desktop)
        self.setWindowTitle(f"{station.settings.name if station else place.name} – Inspector")

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of steel images"):
            self.open_station(Path(folder))

    def _choose(self, title: str, patterns: str) -> None:
        if file := QFileDialog.getOpenFileName(self, title, filter=f"{title} ({patterns})")[0]:
            self.open_station(Path(file))

    def _ask_whether_to_stop(self) -> bool | None:
        """None if the window is to stay open."""
        assert self._station is not None
        if self._station.file is None or not self._station.is_running():
            return self._station.file is None
        box = message(
            self,
            "Close the window",
            "Inspection and its outputs can go on without the window, "
            "but this PC will neither show nor sound its alarms.",
        )
        keep = box.addButton("Keep inspecting", QMessageBox.ButtonRole.AcceptRole)
        stop = box.addButton("Stop inspection", QMessageBox.ButtonRole.DestructiveRole)
        box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(keep)
        box.exec()
        return box.clickedButton() is stop if box.clickedButton() in (keep, stop) else None
