"""The bar that says, from across the room, whether the strip is being inspected and is fine."""

import time
from datetime import datetime

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout

from inspector.domain.alarms import Alarm
from inspector.link.messages import Activity
from inspector.ui.state import LiveState
from inspector.ui.theme import ElidedText, Panel, Text, restyle

_READING_S = 0.7  # So that a double press cannot take the alarm that was behind the first.
_QUIET = {
    None: ("unknown", "CONNECTING", "Waiting for the engine."),
    Activity.STARTING: ("unknown", "STARTING", "Waiting for the first frame."),
    Activity.INSPECTING: ("normal", "INSPECTING", "No alarms."),
    Activity.BLIND: ("unknown", "NOT INSPECTING", "No usable frames."),
    Activity.FINISHED: ("unknown", "FINISHED", "The source has no more frames."),
}


class Banner(Panel):
    """Shows the most urgent alarm, and acknowledges only the one that it shows."""

    acknowledged = Signal(object)

    def __init__(self, state: LiveState) -> None:
        super().__init__("banner")
        self._state = state
        self._alarm: Alarm | None = None
        self._readable_at = 0.0
        self.setFixedHeight(66)
        self.title = Text(role="bannerTitle")
        self.detail = ElidedText(role="bannerDetail")
        self.others = ElidedText(role="bannerDetail")
        self.button = QPushButton("Acknowledge")
        self.restart = QPushButton("Start engine")
        self.button.setToolTip("Key: A")
        self.button.clicked.connect(self._acknowledge)
        key = QShortcut("A", self)
        key.setAutoRepeat(False)
        key.activated.connect(self._acknowledge)

        lines = QVBoxLayout()
        lines.setSpacing(0)
        lines.addWidget(self.detail)
        lines.addWidget(self.others)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(18, 6, 10, 6)
        layout.setSpacing(18)
        layout.addWidget(self.title)
        layout.addLayout(lines, 1)
        for button in (self.restart, self.button):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(button)
            button.hide()

    def refresh(self) -> None:
        alarms, status = self._state.alarms, self._state.status
        alarm = alarms[0] if alarms else None
        if alarm and self._alarm and alarm.key != self._alarm.key:
            self._readable_at = time.monotonic() + _READING_S
        self._alarm = alarm
        if alarm is None:
            look, title, detail = _QUIET[status.activity if status else None]
        else:
            look = (
                "acknowledged"
                if alarm.acknowledged
                else ("alarm", "flash")[int(2 * time.monotonic()) % 2]
            )
            title = _headline(alarm).upper()
            detail = (
                f"{datetime.fromtimestamp(alarm.raised_at).astimezone():%H:%M:%S}   {alarm.detail}"
            )
        restyle(self, "look", look)
        self.title.setText(title[:48])
        self.detail.setText(detail)
        self.others.setText(f"Also: {', '.join(map(_headline, alarms[1:]))}" if alarms[1:] else "")
        self.others.setVisible(len(alarms) > 1)
        self.button.setVisible(alarm is not None and not alarm.acknowledged)

    def _acknowledge(self) -> None:
        if self._alarm and not self._alarm.acknowledged and time.monotonic() >= self._readable_at:
            self.acknowledged.emit(self._alarm)


def _headline(alarm: Alarm) -> str:
    count = f" × {alarm.count}" if alarm.count > 1 else ""
    return f"{alarm.title}{count}{' (cleared)' if alarm.cleared else ''}"
