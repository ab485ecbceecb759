"""Colours, fonts, and the few building blocks that every view is made of."""

from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontDatabase, QIcon, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication, QFrame, QLabel, QSizePolicy, QWidget

from inspector.resources import RESOURCES

WINDOW = "#15181c"
PANEL = "#20252b"
RAISED = "#2d343c"
LINE = "#414a55"
TEXT = "#e6e9ed"
MUTED = "#9aa4b0"
INK = "#0d0f12"
ACCENT = "#6fd0ff"
ALARM = "#cf1f26"
WARNING = "#ff9f1c"
UNKNOWN = "—"


def apply_theme(application: QApplication) -> None:
    for path in (RESOURCES / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(path))
    application.setStyle("Fusion")
    application.setFont(font(13))
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    application.setStyleSheet(
        Template((RESOURCES / "theme.qss").read_text("utf-8")).substitute(
            window=WINDOW,
            panel=PANEL,
            raised=RAISED,
            line=LINE,
            text=TEXT,
            muted=MUTED,
            ink=INK,
            accent=ACCENT,
            alarm=ALARM,
            warning=WARNING,
        )
    )


def font(size_px: int, *, bold: bool = False) -> QFont:
    result = QFont("Inter")
    result.setPixelSize(size_px)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setFeature(QFont.Tag("tnum"), 1)  # Digits of one width, so that figures do not jitter.
    return result


class Text(QLabel):
    """A label that never takes its text for markup. `role` is its name in the style sheet."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setObjectName(role)


class ElidedText(Text):
    """Takes the width that it is given, however long its text."""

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
