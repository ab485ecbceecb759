"""Which station this is, what it runs on, and anything that is amiss without being an alarm."""

import html
from collections.abc import Sequence
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from inspector.link.messages import Setup
from inspector.ui.theme import UNKNOWN, ElidedText, Text


class Header(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.station = Text(role="station")
        self.simulated = Text("SIMULATED", "badge")
        self.notices = ElidedText(role="notice")
        self.model = Text(role="chip")
        self.provider = Text(role="chip")
        self._clock = Text(role="station")
        self.open_button = QPushButton("Open…")
        self.open_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.open_menu = QMenu(self.open_button)
        self.open_button.setMenu(self.open_menu)

        layout = QHBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 0)
        layout.setSpacing(10)
        for widget in (
            self.station,
            self.simulated,
            self.notices,
            self.model,
            self.provider,
            self.open_button,
            self._clock,
        ):
            layout.addWidget(widget, int(widget is self.notices))
        self.simulated.hide()

    def refresh(self, name: str, setup: Setup | None, notices: Sequence[str]) -> None:
        self.station.setText(
            self.station.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, 320)
        )
        self.simulated.setVisible(bool(setup and setup.simulated))
        self.notices.setText("  ·  ".join(notices))
        self.notices.setToolTip(_tip("\n".join(notices)))
        self.model.setText(f"Model: {setup.model[:24] if setup else UNKNOWN}")
        provider = setup.provider.removesuffix("ExecutionProvider") if setup else UNKNOWN
        self.provider.setText(f"Running on: {provider}")
        reason = setup.no_gpu_reason if setup else ""
        self.provider.setToolTip(_tip(reason and f"Not on the GPU: {reason}"))
        self._clock.setText(f"{datetime.now().astimezone():%H:%M:%S}")


def _tip(text: str) -> str:
    """A tool tip takes markup, and cannot be told not to."""
    return text and f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>"
