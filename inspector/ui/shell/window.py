"""The window: opens, sets up, switches and closes stations."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu, QPlainTextEdit

from inspector import __version__
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.host.notices import notices
from inspector.launcher.engine_handle import EngineHandle
from inspector.link.commands import LogAction
from inspector.ui.cameras.page import CamerasPage
from inspector.ui.client.jobs import run_job
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Text, choose_answer, column, reporting
from inspector.ui.dialogs.files import pick_file, pick_file_to_save, pick_folder
from inspector.ui.dialogs.host import DialogHost, run_dialog, show_dialog
from inspector.ui.dialogs.waiting import run_in_thread, start_thread
from inspector.ui.setup.dialog import SetupDialog
from inspector.ui.shell.desktop import Desktop
from inspector.ui.shell.dropped import inspect_dropped

# It takes a station file, a folder, a video, or None for the simulated line.
OpenStation = Callable[[Path | None], EngineHandle]

_KEEP_INSPECTING = "Keep inspecting"
_STOP_INSPECTION = "Stop inspection"
_RETRY_CLOSE_MS = 200


class MainWindow(QMainWindow):
    """It shows a running station, or else the sessions that are stored at a place."""

    def __init__(
        self, subject: EngineHandle | Path, open_station: OpenStation = EngineHandle.for_target
    ) -> None:
        super().__init__()
        self._open_station = open_station
        self._stop_on_close: bool | None = None  # It is None until that has been decided.
        self._is_asking_to_close = False
        self._stopping: Future[None] | None = None
        self.dialogs = DialogHost(self)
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
        file = self._station.file if self._station else None

        def start(target: Path) -> None:
            # The engine records what has changed. This records who changed it.
            engine = self.desktop.context.engine
            if file and engine.state.status:
                detail = Message(Code.WITH_NEW_PIN) if dialog.pin.text() else None
                engine.carry_out(LogAction(Code.SETTINGS_SAVED, detail))
            self._start(target)

        with reporting(self):
            if self.desktop.context.operator.ask_for_pin(Message(Code.CHANGING_SETTINGS)) is None:
                return
            dialog = SetupDialog(self, file, start)
            if run_dialog(dialog) and file is None:
                self.desktop.begin_teaching()

    def show_about(self) -> None:
        dialog = QDialog(self)
        dialog.setWindowTitle("About Inspector")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        version = Text(f"Inspector {__version__}", "station")
        licences = QPlainTextEdit(readOnly=True)
        intro = Text("It is built on these:", "muted")
        dialog.setLayout(column(version, intro, licences, margin=14))
        dialog.resize(760, 560)
        Task(dialog).start(notices, licences.setPlainText)
        show_dialog(dialog)

    def leave(self) -> None:
        """Closes without a question, and stops the station if this window started it."""
        self._stop_on_close = bool(self._station and self._station.started_here)
        self.close()

    def wait_until_stopped(self) -> None:
        """Waits for the station that closing the window has begun to stop, if there is one."""
        if self._stopping:
            self._stopping.result()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.dialogs.is_busy:
            # A station may be starting, and it would be left running with no window.
            event.ignore()
            QTimer.singleShot(_RETRY_CLOSE_MS, self, self.close)
            return
        station = self._station
        stop = self._stop_on_close
        if stop is None and station and station.file and station.is_running():
            # Qt accepts a second request to close without asking, if the first is still open.
            event.ignore()
            QTimer.singleShot(0, self, self._ask_whether_to_stop)
            return
        if stop is None:
            stop = station is not None and station.file is None
        self.desktop.shut_down()
        self.dialogs.close_all()
        if station and stop and self._stopping is None:
            self._stopping = start_thread(station.stop)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        engine = self.desktop.context.engine
        setup = engine.state.setup
        # The simulator's own model is not for real images.
        model = engine.model_in_use() if setup and not setup.model.simulated else None
        inspect_dropped(self, paths, model or "steel")

    def _show(self, subject: EngineHandle | Path) -> None:
        station = None if isinstance(subject, Path) else subject
        self._station = station
        place = subject if isinstance(subject, Path) else subject.settings.data_dir
        self.desktop = Desktop(station, place)
        self.desktop.header.set_up.clicked.connect(lambda: QTimer.singleShot(0, self.set_up))
        # A restart deletes the page that asks for it, so that page's handler must return first.
        self.desktop.context.restart_wanted.connect(lambda: QTimer.singleShot(0, self._restart))
        self._fill_menu(self.desktop.header.menu, station.file if station else None)
        self.setCentralWidget(self.desktop)
        self.dialogs.set_content(self.desktop.pages, [self.desktop.header, self.desktop.pages])
        self.setWindowTitle(f"{station.settings.name if station else place.name} – Inspector")

    def _fill_menu(self, menu: QMenu, file: Path | None) -> None:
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
        menu.addAction("Save a support bundle…", lambda: self._save_support_bundle(file))
        menu.addAction("About Inspector", self.show_about)

    def _start(self, target: Path | None) -> None:
        """Starts a station, and shows it. An earlier trial ends once that has succeeded."""
        before = self._station
        start = partial(_open_and_start, self._open_station, target, before)
        station = run_in_thread(self, "The station is starting.", start)
        who = self.desktop.context.operator.name
        self.desktop.shut_down()
        self._show(station)
        self.desktop.context.operator.name = who
        if before and before.file is None and not _share_folder(before, station):
            run_in_thread(self, "The earlier trial is stopping.", before.stop)

    def _restart(self) -> None:
        """Brings the station file into force, and goes back to the Cameras page."""
        assert self._station is not None
        with reporting(self):
            self._start(self._station.file)
            self.desktop.page(CamerasPage)

    def _choose_folder(self) -> None:
        if folder := pick_folder(self, "Folder of steel images"):
            self.open_station(folder)

    def _choose(self, title: str, patterns: str) -> None:
        if file := pick_file(self, title, f"{title} ({patterns})"):
            self.open_station(file)

    def _save_support_bundle(self, file: Path | None) -> None:
        out = pick_file_to_save(
            self, "Save a support bundle", "inspector-support.zip", "Zip (*.zip)"
        )
        if out:
            station = [file] if file else []
            run_job(self, "Support bundle", "support", *station, "--out", out.with_suffix(".zip"))

    def _ask_whether_to_stop(self) -> None:
        if self._is_asking_to_close:
            return
        self._is_asking_to_close = True
        answer = choose_answer(
            self,
            "Close the window",
            "Inspection and its outputs can go on without the window, "
            "but this PC will neither show nor sound its alarms.",
            [_KEEP_INSPECTING, _STOP_INSPECTION, "Cancel"],
        )
        self._is_asking_to_close = False
        if answer in (_KEEP_INSPECTING, _STOP_INSPECTION):
            self._stop_on_close = answer == _STOP_INSPECTION
            self.close()


def _open_and_start(
    open_station: OpenStation, target: Path | None, before: EngineHandle | None
) -> EngineHandle:
    """Starts a station, in place of `before` if they share a data folder.

    If the new station refuses to start, the one that it replaced is started again.
    """
    station = open_station(target)
    replaced = before if before and _share_folder(before, station) else None
    was_running = replaced is not None and replaced.is_running()
    if replaced:
        replaced.stop()
    try:
        station.start()
    except InspectorError:
        if replaced and was_running:
            replaced.start()
        raise
    return station


def _share_folder(one: EngineHandle, other: EngineHandle) -> bool:
    return one.settings.data_dir == other.settings.data_dir
