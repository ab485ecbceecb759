"""The window: opens, switches and closes stations."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QMainWindow,
    QMessageBox,
)

from inspector.domain.errors import InspectorError
from inspector.ui.live_view import LiveView
from inspector.ui.station import OpenTrial, Station


class MainWindow(QMainWindow):
    def __init__(self, station: Station, open_trial: OpenTrial) -> None:
        super().__init__()
        self._open_trial = open_trial
        self._leaving = False
        self._show(station)

    def open_trial(self, media: Path | None) -> None:
        """The present trial goes on if the new one cannot start."""
        station = self._open_trial(media)
        if station.data_dir == self._station.data_dir:
            self._station.stop()
        if self._start(station):
            self.live.disconnect_from_engine()
            if station.data_dir != self._station.data_dir:
                self._station.stop()
            self._show(station)

    def leave(self) -> None:
        """Closes without a question, and stops the station if this window started it."""
        self._leaving = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        stop = self._station.started_here if self._leaving else self._ask_whether_to_stop()
        if stop is None:
            event.ignore()
            return
        self.live.disconnect_from_engine()
        if stop:
            self._station.stop()

    def _show(self, station: Station) -> None:
        self._station = station
        self.live = LiveView(station)
        self.live.banner.restart.clicked.connect(lambda: self._start(station))
        menu = self.live.header.open_menu
        menu.addAction("Folder of images…", self._choose_folder)
        menu.addAction("Video…", self._choose_video)
        menu.addAction("Simulated line", lambda: self.open_trial(None))
        self.setCentralWidget(self.live)
        self.setWindowTitle(f"{station.name} – Inspector")

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of steel images"):
            self.open_trial(Path(folder))

    def _choose_video(self) -> None:
        if video := QFileDialog.getOpenFileName(self, "Video of steel strip")[0]:
            self.open_trial(Path(video))

    def _start(self, station: Station) -> bool:
        try:
            station.start()
        except InspectorError as error:
            self._message("Cannot start", str(error)).exec()
            return False
        return True

    def _ask_whether_to_stop(self) -> bool | None:
        """None if the window is to stay open."""
        if self._station.trial or not self._station.is_running():
            return self._station.trial
        box = self._message(
            "Close the window",
            "Inspection can go on without the window, but nobody will see or hear its alarms.",
        )
        keep = box.addButton("Keep inspecting", QMessageBox.ButtonRole.AcceptRole)
        stop = box.addButton("Stop inspection", QMessageBox.ButtonRole.DestructiveRole)
        box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(keep)
        box.exec()
        return box.clickedButton() is stop if box.clickedButton() in (keep, stop) else None

    def _message(self, title: str, text: str) -> QMessageBox:
        box = QMessageBox(self, text=text, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle(title)
        return box
