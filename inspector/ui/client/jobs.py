"""Runs long work as one of the program's own commands, so that the window and its alarms go on."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QCoreApplication, QObject, QProcess, QProcessEnvironment, Qt, Signal
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QProgressBar, QWidget

from inspector import BACKGROUND, own_command
from inspector.jobs.channel import CHANNEL_VARIABLE
from inspector.jobs.messages import Failure, Message, Notice, Progress, Result, decode
from inspector.ui.common.widgets import Button, Text, column, reporting, row
from inspector.ui.dialogs.files import pick_file_to_save
from inspector.ui.dialogs.host import show_dialog

R = TypeVar("R", bound=Result)


class Job(QObject):
    """A command that runs at the lowest priority. No method waits for its process."""

    reported = Signal(object)  # It carries a `Message`.
    printed = Signal(str)  # It carries a line of text for people, which is never parsed.
    ended = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self._process: QProcess | None = None
        self._unfinished_line = b""

    def start(self, command: list[str]) -> None:
        self.result = None
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert(BACKGROUND, "1")
        environment.insert(CHANNEL_VARIABLE, "1")
        process = QProcess(self)
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._read)
        process.finished.connect(self._finish)
        process.errorOccurred.connect(self._handle_error)
        self._process = process
        process.start(command[0], command[1:])

    def cancel(self) -> None:
        """Kills the process. The job sends no more signals."""
        process = self._process
        if process is None:
            return
        self._process = None
        # Deleting a running QProcess waits for it, so the application keeps it until it ends.
        application = QCoreApplication.instance()
        assert application is not None
        process.setParent(application)
        process.finished.connect(process.deleteLater)
        application.aboutToQuit.connect(process.close)
        process.kill()

    def _read(self) -> None:
        process = self._process
        if process is None:
            return
        text = self._unfinished_line + bytes(process.readAllStandardError().data())
        *lines, self._unfinished_line = text.split(b"\n")
        for line in lines:
            self._print(line)
        while process.canReadLine():
            line = bytes(process.readLine().data())
            message = decode(line)
            if message is None:
                self._print(line)
                continue
            if isinstance(message, Result):
                self.result = message
            self.reported.emit(message)

    def _print(self, line: bytes) -> None:
        if text := line.decode(errors="replace").strip():
            self.printed.emit(text)

    def _handle_error(self, error: QProcess.ProcessError) -> None:
        # Qt sends `finished` after every other kind of error.
        if self._process and error == QProcess.ProcessError.FailedToStart:
            self.reported.emit(Failure(f"The job did not start: {self._process.errorString()}"))
            self._finish()

    def _finish(self) -> None:
        process = self._process
        if process is None:
            return
        self._read()
        self._print(self._unfinished_line)
        self._unfinished_line = b""
        self._process = None
        process.deleteLater()
        self.ended.emit()


class JobDialog(QDialog):
    """Shows a job's progress and text. Closing it stops the job."""

    def __init__(self, parent: QWidget, title: str, command: list[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 320)
        self.output = QPlainTextEdit(readOnly=True, maximumBlockCount=500)
        self.progress = QProgressBar(maximum=0, textVisible=False)
        self.stage = Text(role="muted")
        self._close = Button("Cancel", self.reject)
        bottom = row(self.stage, 1, self._close)
        self.setLayout(column((self.output, 1), self.progress, bottom, margin=12))
        self.job = Job(self)
        self.job.reported.connect(self._show_message)
        self.job.printed.connect(self.output.appendPlainText)
        self.job.ended.connect(self._show_end)
        self.job.start(command)

    def on_result(self, kind: type[R], handle: Callable[[R], object]) -> None:
        """Calls `handle` when the job has ended, if it gave a result of this kind."""

        def deliver() -> None:
            if isinstance(self.job.result, kind):
                with reporting(self):
                    handle(self.job.result)

        self.job.ended.connect(deliver)

    def reject(self) -> None:
        self.job.cancel()
        super().reject()

    def _show_message(self, message: Message) -> None:
        if isinstance(message, Progress):
            self.stage.setText(message.stage)
            # With a maximum of 0, Qt shows only that work is going on.
            self.progress.setMaximum(0 if message.fraction is None else 100)
            self.progress.setValue(round(100 * (message.fraction or 0)))
        elif isinstance(message, Notice):
            self.output.appendPlainText(message.text)
        elif isinstance(message, Failure):
            self.output.appendPlainText(message.reason)

    def _show_end(self) -> None:
        self.progress.hide()
        self.stage.clear()
        self._close.setText("Close")


def run_job(parent: QWidget, title: str, *arguments: object) -> JobDialog:
    """Runs `inspector` with the arguments, and shows it in a dialog. It returns at once."""
    dialog = JobDialog(parent, title, own_command(*arguments))
    show_dialog(dialog)
    return dialog


def save_report(parent: QWidget, place: Path, name: str, *options: object) -> None:
    """Asks where to save a report, and then runs `inspector report` with the options."""
    suggested = re.sub(r"[^\w -]+", "", name) + ".pdf"
    if file := pick_file_to_save(parent, "Save the report", suggested, "PDF (*.pdf)"):
        out = file if file.suffix.lower() == ".pdf" else f"{file}.pdf"
        run_job(parent, "Report", "report", place, "--out", out, *options)
