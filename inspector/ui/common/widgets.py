"""The few building blocks that every view is made of. None of them takes text for markup."""

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QPainter, QPaintEvent, QShortcut
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from inspector.domain.errors import InspectorError
from inspector.ui.dialogs.host import run_dialog, show_dialog

# A widget or a layout, alone or with its stretch. A bare number is stretch with nothing in it.
Part = QWidget | QLayout | int | tuple[QWidget | QLayout, int]


class Text(QLabel):
    """A label that never takes its text for markup. `role` is its name in the style sheet."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName(role)


class ElidedText(Text):
    """A label that shortens its text to fit the width that it is given."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, role)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Panel(QFrame):
    def __init__(self, role: str = "panel") -> None:
        super().__init__()
        self.setObjectName(role)


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Sets a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        for each in (widget, *widget.findChildren(QWidget)):
            each.style().unpolish(each)
            each.style().polish(each)
        widget.update()


class Paragraph(Text):
    def __init__(self, text: str = "", role: str = "muted") -> None:
        super().__init__(text, role)
        self.setWordWrap(True)


class FaultLine(Paragraph):
    """A line of text that takes up room only while there is a fault to show."""

    def __init__(self) -> None:
        super().__init__(role="notice")
        self.hide()

    def show_fault(self, text: str) -> None:
        self.setText(text)
        self.show()

    def clear_fault(self) -> None:
        self.clear()
        self.hide()


class Button(QPushButton):
    """A button that never takes the focus, so that Space and Enter keep their own meanings."""

    def __init__(
        self, text: str, action: Callable[[], object], key: str = "", role: str = ""
    ) -> None:
        super().__init__(text)
        self.setObjectName(role)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAutoDefault(False)
        self._action = action
        self.clicked.connect(self._act)
        if key:
            self.setToolTip(f"Key: {key}")
            self.key = QShortcut(QKeySequence(key), self)
            self.key.activated.connect(self.click)

    def _act(self) -> None:
        with reporting(self):
            self._action()


class Choice(QComboBox):
    """A drop-down list in which each label has a value."""

    def __init__(
        self, options: Mapping[str, Any], changed: Callable[[], object] | None = None
    ) -> None:
        super().__init__()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setMaximumWidth(260)
        self._options: dict[str, Any] = {}
        self.offer(options)
        if changed:
            self.activated.connect(lambda _: changed())

    @property
    def value(self) -> Any:
        return self._options.get(self.currentText())

    @property
    def is_open(self) -> bool:
        """It is true while the list has dropped down. Its options should not change then."""
        return self.view().isVisible()

    def offer(self, options: Mapping[str, Any]) -> None:
        """Replaces the options. The chosen one stays chosen, if it is still among them."""
        if list(options) != list(self._options):
            chosen = self.currentText()
            self.clear()
            self.addItems(list(options))
            self.setCurrentText(chosen)
        self._options = dict(options)

    def choose(self, value: Any) -> None:
        for label, option in self._options.items():
            if option == value:
                self.setCurrentText(label)
                return


def row(*parts: Part, spacing: int = 8, margin: int = 0) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, spacing=spacing, margin=margin)
    return layout


def column(*parts: Part, spacing: int = 8, margin: int = 0) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, spacing=spacing, margin=margin)
    return layout


def card(heading: str, *parts: Part, tools: tuple[Part, ...] = ()) -> Panel:
    """Returns a panel with a heading, and `tools` to the right of that."""
    top = row((ElidedText(heading, "heading"), 1), *tools, spacing=6)
    layout = column(top, *parts)
    layout.setContentsMargins(12, 9, 12, 10)
    panel = Panel()
    panel.setLayout(layout)
    return panel


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], *, spacing: int, margin: int) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if isinstance(item, int):
            layout.addStretch(item)
        elif isinstance(item, QWidget):
            layout.addWidget(item, stretch)
        else:
            layout.addLayout(item, stretch)


def ask(
    parent: QWidget,
    title: str,
    fields: Mapping[str, QWidget],
    act: Callable[[], object],
    intro: str = "",
) -> bool:
    """Shows a small form. It stays open, with the reason, while `act` refuses what is in it."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setMinimumWidth(460)
    form = QFormLayout(dialog)
    fault = Paragraph(role="notice")
    form.setSpacing(10)
    if intro:
        form.addRow(Paragraph(intro))
    for label, field in fields.items():
        form.addRow(Text(label), field)
    buttons = QDialogButtonBox()
    primary = buttons.addButton(title, QDialogButtonBox.ButtonRole.AcceptRole)
    primary.setObjectName("primary")
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    form.addRow(fault)
    form.addRow(buttons)
    primary.setDefault(True)

    def accept() -> None:
        try:
            act()
            dialog.accept()
        except InspectorError as error:
            fault.setText(str(error))

    buttons.accepted.connect(accept)
    buttons.rejected.connect(dialog.reject)
    return run_dialog(dialog)


class MessageDialog(QDialog):
    """It shows a text and a button for each answer. Enter gives the first answer."""

    def __init__(self, parent: QWidget, title: str, text: str, answers: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(460)
        self.answer: str | None = None
        self.text = Paragraph(text, "")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.buttons = {answer: QPushButton(answer) for answer in answers}
        for answer, button in self.buttons.items():
            button.clicked.connect(partial(self._give, answer))
        self.buttons[answers[0]].setObjectName("primary")
        self.setLayout(column(self.text, row(1, *self.buttons.values()), spacing=16, margin=14))
        self.buttons[answers[0]].setDefault(True)

    def _give(self, answer: str) -> None:
        self.answer = answer
        self.accept()


def message(parent: QWidget, title: str, text: str) -> None:
    """Shows a message, and returns at once. It is therefore safe to call from the tick."""
    dialog = MessageDialog(parent, title, text, ["OK"])
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    show_dialog(dialog, blocking=True)


def choose_answer(parent: QWidget, title: str, text: str, answers: Sequence[str]) -> str | None:
    """Asks a question. Returns None if the dialog is closed with no answer."""
    dialog = MessageDialog(parent, title, text, answers)
    return dialog.answer if run_dialog(dialog) else None


@contextmanager
def reporting(parent: QWidget) -> Iterator[None]:
    """Shows a fault that the user can put right."""
    try:
        yield
    except InspectorError as error:
        message(parent.window(), "Inspector", str(error))
    except OSError as error:
        message(parent.window(), "Inspector", f"{error.filename or ''} {error.strerror}")


def tip(text: str) -> str:
    """Escapes text for a tool tip, which always reads its text as markup."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def local(time: float, form: str = "%Y-%m-%d %H:%M:%S") -> str:
    """Formats a Unix time in this PC's time zone."""
    return format(datetime.fromtimestamp(time).astimezone(), form)
