"""Runs long work as one of the program's own commands, so that the window and its alarms go on."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QProcess, QProcessEnvironment, Qt
from PySide6.QtWidgets import QDialog, QPlainTextEdit, QProgressBar, QWidget

from inspector import BACKGROUND, own_command
from inspector.ui.common.widgets import Button, Text, column, row
from inspector.ui.dialogs.files import pick_file_to_save
from inspector.ui.dialogs.host import show_dialog


class JobProcess(QProcess):
    """A command in the background, with all that it says as one stream."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert(BACKGROUND, "1")
        self.setProcessEnvironment(environment)
        self.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)

    def take_text(self) -> str:
        return bytes(self.readAll().data()).decode(errors="replace")

    def abandon(self) -> None:
        self.blockSignals(True)
        self.kill()
        self.waitForFinished(2000)


class JobDialog(QDialog):
    """Shows what the command says. Closing it stops the command."""

    def __init__(
        self, parent: QWidget, title: str, command: list[str], done: Callable[[], object] | None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(760, 320)
        self._done = done
        self.output = QPlainTextEdit(readOnly=True, maximumBlockCount=500)
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._stage = Text(role="muted")
        self._close = Button("Cancel", self.reject)
        self.setLayout(
            layout := column((self.output, 1), self._busy, row(self._stage, 1, self._close))
        )
        layout.setContentsMargins(12, 12, 12, 12)
        self.process = JobProcess(self)
        self.process.readyRead.connect(self._read)
        self.process.finished.connect(self._finished)
        self.process.start(command[0], command[1:])

    def reject(self) -> None:
        self.process.abandon()
        super().reject()

    def _read(self) -> None:
        text = self.process.take_text()
        # A progress bar draws itself again after each carriage return.
        for line in text.replace("\r\n", "\n").split("\n"):
            shown = line.rstrip().rpartition("\r")[2].strip()
            if bar := re.match(r"(.*?):? +(\d+)%\|", shown):
                self._busy.setMaximum(100)
                self._busy.setValue(int(bar[2]))
                self._stage.setText(bar[1])
            elif shown and "images/s" not in shown:
                self.output.appendPlainText(shown.removeprefix("inspector: "))

    def _finished(self, status: int) -> None:
        self._busy.hide()
        self._stage.clear()
        self._close.setText("Close")
        if (
            status == 0
            and self.process.exitStatus() == QProcess.ExitStatus.NormalExit
            and self._done
        ):
            self._done()


def run_job(
    parent: QWidget, title: str, *arguments: object, done: Callable[[], object] | None = None
) -> JobDialog:
    dialog = JobDialog(parent, title, own_command(*arguments), done)
    show_dialog(dialog)
    return dialog


def save_report(parent: QWidget, place: Path, name: str, *options: object) -> None:
    suggested = re.sub(r"[^\w -]+", "", name) + ".pdf"
    if file := pick_file_to_save(parent, "Save the report", suggested, "PDF (*.pdf)"):
        out = file if file.suffix.lower() == ".pdf" else f"{file}.pdf"
        run_job(parent, "Report", "report", place, "--out", out, *options)
