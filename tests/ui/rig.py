"""The real window on a real link and store, with the engine's side stepped by hand."""

from types import SimpleNamespace

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialogButtonBox,
    QLabel,
    QLineEdit,
    QPushButton,
)

from inspector.link.server import LinkServer
from inspector.ui.dialogs.host import DialogHost
from inspector.ui.live.line_view import LivePage
from inspector.ui.shell.window import MainWindow
from tests.support import Line, handler_of, wait_for


class Rig(Line):
    def __init__(self, qtbot, model, data_dir, **settings):
        super().__init__(model, data_dir, **settings)
        self._qtbot = qtbot
        self.server = LinkServer(data_dir, handler_of(self.pipeline).answer)
        self.station = SimpleNamespace(
            settings=self.pipeline.station,
            file=data_dir / "station.yaml",
            started_here=False,
            is_running=lambda: False,
        )
        self.open()

    def open(self):
        self.window = add_window(self._qtbot, MainWindow(self.station))
        self.window.resize(1366, 700)
        self.window.show()
        self.desktop = self.window.desktop
        self.context = self.desktop.context
        self.engine = self.context.engine
        self.live = self.desktop.page(LivePage).view

    def close(self):
        self.window.leave()

    def feed(self, *images, **details):
        """Changes a pixel of each image, so that a repeated image does not look frozen."""
        for image in images:
            grainy = image.copy()
            if image.any():
                grainy[0, 300 + self.number % 40] ^= 16
            super().feed(grainy, step_s=1, **details)
        state = self.engine.state
        until(lambda: state.status and state.status.time == self.clock.time())


def add_window(qtbot, window):
    """Makes pytest-qt close the window, with no question, when the test ends."""
    qtbot.addWidget(window, before_close_func=MainWindow.leave)
    return window


def until(condition):
    """Returns the condition's value once it is true. `qtbot.waitUntil` takes only booleans."""
    return wait_for(condition, lambda seconds: QTest.qWait(round(1000 * seconds)))


def click_button(widget, text):
    """Clicks the widget's one button with this text or this key."""
    buttons = widget.findChildren(QPushButton)
    (button,) = (b for b in buttons if b.text() == text or b.toolTip() == f"Key: {text}")
    button.click()


def pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return (
        np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )


def drawn(widget, colour):
    """Returns how many of the widget's pixels have about this colour."""
    return int((np.abs(pixels(widget) - QColor(colour).getRgb()[:3]).max(axis=2) < 12).sum())


def top_dialog():
    """Returns the dialog that is on top in the window, or None."""
    windows = [w for w in QApplication.topLevelWidgets() if isinstance(w, MainWindow)]
    dialogs = [dialog for window in windows for dialog in DialogHost.of(window).dialogs]
    return dialogs[-1] if dialogs else None


def answering(*answers):
    """Fills in the forms that open next, one list of texts for each. Returns what they refuse."""
    refusals = []
    waiting = list(answers)

    def answer():
        dialog = until(top_dialog)
        fields = [f for f in dialog.children() if isinstance(f, QLineEdit | QComboBox)]
        for field, text in zip(fields, waiting.pop(0), strict=False):
            if isinstance(field, QLineEdit):
                field.setText(text)
            else:
                field.setCurrentText(text)
        dialog.findChild(QDialogButtonBox).accepted.emit()
        if dialog.isVisible():
            refusals.append(dialog.findChild(QLabel, "notice").text())
            dialog.reject()
        if waiting:
            QTimer.singleShot(0, answer)

    QTimer.singleShot(0, answer)
    return refusals
