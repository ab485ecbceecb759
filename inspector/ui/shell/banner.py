"""The bar that says, from across the room, whether the strip is being inspected and is fine."""

import time

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from inspector.domain.alarms import Alarm
from inspector.link.messages import Activity
from inspector.ui.client.engine import EngineClient
from inspector.ui.common.widgets import Button, ElidedText, Panel, Text, column, local, restyle, row
from inspector.ui.dialogs.waiting import run_in_thread

# These are function keys, because no text that is typed anywhere contains one.
ACKNOWLEDGE_KEY = "F9"
SILENCE_KEY = "F8"
_READING_S = 0.7  # A double press must not acknowledge the alarm that was behind the first.
_MAX_TITLE_CHARACTERS = 48
_FLASHES_PER_S = 1
# With no alarm to show, each activity has a look, a title and a detail.
_QUIET = {
    None: ("unknown", "CONNECTING", "Waiting for the engine."),
    Activity.STARTING: ("unknown", "STARTING", "Waiting for the first frame."),
    Activity.INSPECTING: ("normal", "INSPECTING", "No alarms."),
    Activity.STOPPED: ("normal", "LINE STOPPED", "Inspection goes on when the strip moves."),
    Activity.BLIND: ("unknown", "NOT INSPECTING", "No usable frames."),
    Activity.FINISHED: ("unknown", "FINISHED", "The source has no more frames."),
}


class Banner(Panel):
    """Shows the most urgent alarm, and acknowledges only the one that it shows."""

    opened = Signal(object)

    def __init__(self, engine: EngineClient) -> None:
        super().__init__("banner")
        self._engine = engine
        self._alarm: Alarm | None = None
        self._readable_at = 0.0
        self.setFixedHeight(66)
        self.title = Text(role="bannerTitle")
        self.detail = ElidedText(role="bannerDetail")
        self.others = ElidedText(role="bannerDetail")
        self.restart = Button("Start engine", self._start_engine)
        self.show_image = Button("Show", lambda: self.opened.emit(self._alarm), role="second")
        self.silence = Button(f"Silence ({SILENCE_KEY})", engine.silence, SILENCE_KEY, "second")
        self.button = Button(f"Acknowledge ({ACKNOWLEDGE_KEY})", self._acknowledge, ACKNOWLEDGE_KEY)
        for button in (self.silence, self.button):
            button.key.setAutoRepeat(False)
            button.key.setContext(Qt.ShortcutContext.ApplicationShortcut)
        buttons = (self.restart, self.show_image, self.silence, self.button)
        lines = column(self.detail, self.others, spacing=0)
        layout = row(self.title, (lines, 1), row(*buttons), spacing=18)
        layout.setContentsMargins(18, 6, 10, 6)
        self.setLayout(layout)
        for button in buttons:
            button.hide()

    def refresh(self) -> None:
        state = self._engine.state
        activity = state.status.activity if state.status else None
        alarms = [alarm for alarm in state.alarms if not alarm.shelved]
        others = list(dict.fromkeys(map(_headline, alarms)))
        # An acknowledged alarm keeps the headline only if its priority is high.
        first = alarms[0] if alarms else None
        alarm = first if first and (first.needs_ack or first.priority == "high") else None
        if alarm and self._alarm and alarm.key != self._alarm.key:
            self._readable_at = time.monotonic() + _READING_S
        self._alarm = alarm
        if alarm is None:
            look, title, detail = _QUIET[activity]
            if state.alarms and activity is Activity.INSPECTING:
                detail = "No new alarms."
        else:
            look = _look(alarm)
            title = others.pop(0).upper()
            detail = f"{local(alarm.raised_at, '%H:%M:%S')}   {alarm.detail}"
        shelved = [alarm.title for alarm in state.alarms if alarm.shelved]
        groups = {"Also" if alarm else "Active": others, "Shelved": shelved}
        lists = [f"{label}: {', '.join(titles)}" for label, titles in groups.items() if titles]
        restyle(self, "look", look)
        self.title.setText(title[:_MAX_TITLE_CHARACTERS])
        self.detail.setText(detail)
        self.others.setText("     ".join(lists))
        self.others.setVisible(bool(lists))
        self.show_image.setVisible(bool(alarm and alarm.evidence))
        self.silence.setVisible(state.horn_sounds)
        self.button.setVisible(bool(alarm and alarm.needs_ack))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._engine.state.alarms:
            self.opened.emit(self._alarm or self._engine.state.alarms[0])

    def _start_engine(self) -> None:
        if station := self._engine.station:
            self.restart.hide()
            run_in_thread(self, "The engine is starting.", station.start)

    def _acknowledge(self) -> None:
        if self._alarm and self._alarm.needs_ack and time.monotonic() >= self._readable_at:
            self._engine.acknowledge(self._alarm)


def _look(alarm: Alarm) -> str:
    if alarm.acknowledged:
        return "acknowledged"
    if alarm.priority != "high":
        return alarm.priority
    phase = time.monotonic() * _FLASHES_PER_S % 1
    return "alarm" if phase < 0.5 else "flash"


def _headline(alarm: Alarm) -> str:
    count = f" × {alarm.count}" if alarm.count > 1 else ""
    returned = " (returned to normal)" if alarm.cleared else ""
    return f"{alarm.title}{count}{returned}"
