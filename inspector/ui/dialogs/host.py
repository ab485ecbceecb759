"""Shows dialogs inside a window, under its alarm banner.

Qt's modal dialogs stop all input to the window, and so to the banner. Use `show_dialog` and
`run_dialog` in place of `QDialog.show`, `QDialog.open` and `QDialog.exec`.
"""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, QRect
from PySide6.QtWidgets import QDialog, QFrame, QWidget
from shiboken6 import isValid

from inspector.ui.dialogs.frame import DialogFrame


class DialogHost(QObject):
    """It holds one window's open dialogs. A blocking one disables all but the banner."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.is_closed = False
        self._window = window
        self._area = window
        self._blocked: Sequence[QWidget] = ()
        self._frames: list[DialogFrame] = []  # The last one is on top.
        self._shade = QFrame(window)
        self._shade.setObjectName("shade")
        self._shade.hide()

    @classmethod
    def of(cls, widget: QWidget) -> "DialogHost":
        window = widget.window()
        return window.findChild(cls) or cls(window)

    @property
    def dialogs(self) -> list[QDialog]:
        """The open dialogs, of which the last is on top."""
        return [frame.dialog for frame in self._frames]

    @property
    def is_busy(self) -> bool:
        """It is true while a dialog shows work that cannot be interrupted."""
        return any(not frame.closable for frame in self._frames)

    def set_content(self, area: QWidget, blocked: Sequence[QWidget]) -> None:
        """Keeps dialogs within `area`, and closes those of the pages that were there before."""
        self._area = area
        self._blocked = blocked
        area.installEventFilter(self)
        for frame in list(self._frames):
            if not frame.blocking and frame.owner is not self._window:
                frame.dialog.reject()
        self._arrange()

    def add(self, dialog: QDialog, *, blocking: bool, closable: bool = True) -> None:
        focused = self._window.focusWidget()
        frame = DialogFrame(self._window, dialog, blocking=blocking, closable=closable)
        self._frames.append(frame)
        self._frames.sort(key=lambda each: each.blocking)
        dialog.finished.connect(lambda: self._remove(frame, focused))
        frame.show()
        self._arrange()
        if frame.isEnabled():
            frame.take_focus()

    def close_all(self) -> None:
        self.is_closed = True
        for dialog in reversed(self._window.findChildren(QDialog)):
            if not dialog.isHidden():
                dialog.reject()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:  # noqa: N802
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self._arrange()
        return False

    def _remove(self, frame: DialogFrame, focused_before: QWidget | None) -> None:
        if frame not in self._frames:
            return
        self._frames.remove(frame)
        frame.hide()
        self._arrange()
        if focused_before is not None and isValid(focused_before) and focused_before.isEnabled():
            focused_before.setFocus()

    def _arrange(self) -> None:
        area = QRect(self._area.mapTo(self._window, QPoint()), self._area.size())
        is_blocked = any(frame.blocking for frame in self._frames)
        for widget in self._blocked:
            widget.setEnabled(not is_blocked)
        self._shade.setGeometry(area)
        self._shade.setVisible(is_blocked)
        for frame in self._frames:
            is_top = frame is self._frames[-1]
            if is_top:
                self._shade.raise_()
            frame.setEnabled(is_top or not is_blocked)
            frame.place_in(area)
            frame.raise_()


def show_dialog(dialog: QDialog, *, blocking: bool = False) -> None:
    """Shows a dialog in the window of its parent, and returns at once."""
    _host_of(dialog).add(dialog, blocking=blocking)


def run_dialog(dialog: QDialog, *, closable: bool = True) -> bool:
    """Shows a blocking dialog until it ends, then deletes it. Returns whether it was accepted.

    Do not call this from the desktop's tick. Qt does not fire a timer again while it is being
    handled, so the banner would freeze.
    """
    host = _host_of(dialog)
    result = 0
    if not host.is_closed:
        loop = QEventLoop()
        dialog.finished.connect(loop.exit)
        host.add(dialog, blocking=True, closable=closable)
        result = loop.exec()
    dialog.deleteLater()
    return result == QDialog.DialogCode.Accepted


def _host_of(dialog: QDialog) -> DialogHost:
    parent = dialog.parentWidget()
    assert parent is not None
    return DialogHost.of(parent)
