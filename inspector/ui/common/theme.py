"""Colours and fonts."""

from string import Template

from PySide6.QtGui import QFont, QFontDatabase, QIcon
from PySide6.QtWidgets import QApplication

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
IGNORED = "#7f9cf5"
REPLAY = "#c9a2ff"
UNKNOWN = "—"


def load_fonts() -> None:
    for path in (RESOURCES / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFont(str(path))


def apply_theme(application: QApplication) -> None:
    load_fonts()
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
            replay=REPLAY,
            resources=RESOURCES.as_posix(),
        )
    )


def font(size_px: int, *, bold: bool = False) -> QFont:
    result = QFont("Inter")
    result.setPixelSize(size_px)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    # Digits of one width keep live figures still, but no alternate glyph can be found in a PDF.
    on_screen = isinstance(QApplication.instance(), QApplication)
    for feature in ("tnum", "calt"):
        result.setFeature(QFont.Tag(feature), on_screen)
    return result
