"""The window: opens, sets up, switches and closes stations."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QMainWindow, QMenu, QMessageBox, QPlainTextEdit

from inspector import __version__
from inspector.domain.errors import InspectorError
from inspector.host.notices import notices
from inspector.link.commands import Record
from inspector.ui.desktop import Desktop
from inspector.ui.dropped import inspect_dropped
from inspector.ui.jobs import run_job
from inspector.ui.station import OpenStation, Station
from inspector.ui.widgets import Text, column, message, reporting


class MainWindow(QMainWindow):
    """It shows a running station, or else the sessions that are stored at a place."""

    def __init__(self, subject: Station | Path, open_station: OpenStation) -> None:
        super().__init__()
        self._open_station = open_station
        self._leaving = False
        self.full_screen = QAction("Full screen", self)
        self.full_screen.setShortcut("F11")
        self.full_screen.triggered.connect(
            lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)
        )
        self.addAction(self.full_screen)
        self.setAcceptDrops(True)
        self._show(subject)

    def open_station(self, target: Path | None) -> None:
        with reporting(self):
            self._start(target)

    def set_up(self) -> None:
        from inspector.ui.setup.dialog import SetupDialog

        file = self._station.file if self._station else None

        def start(target: Path) -> None:
            # The engine records what has changed. This records who changed it.
            if file and (console := self.desktop.console).state.status:
                pin = "with a new PIN" * bool(dialog.pin.text())
                console.carry_out(Record("Settings saved", pin))
            self._start(target)

        with reporting(self):
            if self.desktop.console.engineer_pin("changing the settings") is None:
                return
            dialog = SetupDialog(self, file, start)
            if dialog.exec() and file is None:
                self.desktop.begin_teaching()
            dialog.deleteLater()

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
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        if station and stop and (station.started_here or not self._leaving):
            station.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        setup, console = self.desktop.console.state.setup, self.desktop.console
        # The simulator's own model is not for real pictures.
        model = console.model_in_use() if setup and not setup.model.simulated else None
        inspect_dropped(self, paths, model or "steel")

    def _show(self, subject: Station | Path) -> None:
        station = self._station = None if isinstance(subject, Path) else subject
        place = subject if isinstance(subject, Path) else subject.settings.data_dir
        self.desktop = Desktop(station, place)
        self.desktop.header.set_up.clicked.connect(lambda: QTimer.singleShot(0, self.set_up))
        self._fill(self.desktop.header.menu, station.file if station else None)
        self.setCentralWidget(self.desktop)
        self.setWindowTitle(f"{station.settings.name if station else place.name} – Inspector")

    def _fill(self, menu: QMenu, file: Path | None) -> None:
        menu.addAction("Settings…" if file else "Set up a station…", self.set_up)
        if file is None:
            menu.addAction(
                "Open a station file…", lambda: self._choose("Station file", "*.yaml *.yml")
            )
            menu.addAction("Open a folder of images…", self._choose_folder)
            menu.addAction("Open a video…", lambda: self._choose("Video of steel strip", "*"))
            menu.addAction("Open the simulated line", lambda: self.open_station(None))
        menu.addSeparator()
        menu.addAction(self.full_screen)
        menu.addAction("Save a support bundle…", lambda: self._support(file))
        menu.addAction("About Inspector", self._about)

    def _start(self, target: Path | None) -> None:
        """A trial ends when another station has started. One in the same folder is restarted."""
        station, before = self._open_station(target), self._station
        same = before and before.settings.data_dir == station.settings.data_dir
        ran = before and same and before.is_running()
        if before and same:
            before.stop()
        try:
            station.start()
        except InspectorError:
            if before and ran:
                before.start()
            raise
        who = self.desktop.console.who
        self.desktop.console.close()
        if before and not same and before.file is None:
            before.stop()
        self._show(station)
        self.desktop.console.who = who

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Folder of steel images"):
            self.open_station(Path(folder))

    def _choose(self, title: str, patterns: str) -> None:
        if file := QFileDialog.getOpenFileName(self, title, filter=f"{title} ({patterns})")[0]:
            self.open_station(Path(file))

    def _support(self, file: Path | None) -> None:
        if out := QFileDialog.getSaveFileName(
            self, "Save a support bundle", "inspector-support.zip", "Zip (*.zip)"
        )[0]:
            run_job(
                self,
                "Support bundle",
                "support",
                *filter(None, [file]),
                "--out",
                Path(out).with_suffix(".zip"),
            )

    def _about(self) -> None:
        dialog, text = QDialog(self), QPlainTextEdit(notices(), readOnly=True)
        dialog.setWindowTitle("About Inspector")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setLayout(
            layout := column(
                Text(f"Inspector {__version__}", "station"),
                Text("It is built on these:", "muted"),
                text,
            )
        )
        layout.setContentsMargins(14, 14, 14, 14)
        dialog.resize(760, 560)
        dialog.show()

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
