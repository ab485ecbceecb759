"""Plays one session. Its frame and flags are violet, a colour that live strip never has."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLineEdit, QSlider, QWidget

from inspector.domain.coils import Coil
from inspector.domain.errors import InspectorError
from inspector.domain.readings import as_number
from inspector.link.messages import CloseUp
from inspector.sessions.replay import Replay
from inspector.sessions.session import Session
from inspector.ui.client.console import Console
from inspector.ui.client.state import LiveState
from inspector.ui.common.page import Bookmark, Page
from inspector.ui.common.widgets import (
    Button,
    Choice,
    ElidedText,
    Panel,
    Text,
    column,
    local,
    row,
)
from inspector.ui.live.line_view import READABLE_S, LineView

_SPEEDS = {f"{speed:g}×": speed for speed in (0.1, 0.25, 0.5, 1, 2, 5, 20, 100)}
_STEPS = 100_000


class Player(Page):
    every_s = READABLE_S
    closed = Signal()

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.state = LiveState(is_replay=True)
        self.view = LineView(self.state)
        self.view.close_ups.chosen.connect(
            lambda c: self._show(self.replay.show_defect(c.defect.id))
        )
        console.closed.connect(self.close_session)
        self._replay: Replay | None = None
        self._defect: int | None = None
        self._scrubbed = False
        self.moment, self.then = Text(role="station"), ElidedText(role="muted")
        self.play = Button("Play", self._toggle, "Space", "primary")
        self.play.setMinimumWidth(70)
        self._speed = Choice(_SPEEDS)
        self._speed.choose(1)
        self._axis = Choice({"By time": "time", "By metre": "metre"})
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setPageStep(_STEPS // 20)
        self.slider.actionTriggered.connect(lambda _: setattr(self, "_scrubbed", True))
        self.metre = QLineEdit(placeholderText="Go to m")
        self.metre.setMaximumWidth(80)
        self.metre.returnPressed.connect(self._go_to_metre)
        for widget in (self._speed, self._axis, self.slider):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.metre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        bar = Panel("replay")
        title = row(Text("REPLAY", "replayBadge"), self.moment, (self.then, 1), spacing=14)
        title.addWidget(Button("Sessions", self.closed.emit, "Esc"))
        controls = row(
            self.play,
            self._speed,
            *self._pair("Frame", self._step, "Left", "Right"),
            *self._pair("Defect", self._next_defect, "Up", "Down"),
            *self._pair("Alarm", self._next_alarm, "PgUp", "PgDown"),
            (self.slider, 1),
            self._axis,
            self.metre,
            spacing=5,
        )
        bar.setLayout(inside := column(title, controls, spacing=6))
        inside.setContentsMargins(10, 7, 10, 8)
        self.setLayout(column(bar, (self.view, 1)))

    @property
    def replay(self) -> Replay:
        assert self._replay is not None, "`open` comes first"
        return self._replay

    def open(self, bookmark: Bookmark) -> None:
        self.close_session()
        # A connection of its own, which stays open if retention takes the session off the list.
        self._replay = replay = Replay(Session(bookmark.session.folder))
        self._release()
        if bookmark.defect is not None:
            self._show(replay.show_defect(bookmark.defect))
        else:
            replay.seek(bookmark.time or replay.start)
            replay.playing = bookmark.time is None

    def close_session(self) -> None:
        if self._replay:
            self._replay.session.close()
        self._replay = None

    def animate(self, elapsed_s: float) -> None:
        if self._replay is None:
            return
        self.replay.speed = self._speed.value
        if self._scrubbed:
            self._scrub(self.slider.sliderPosition() / _STEPS)
        self._catch_up()
        self.view.strip.refresh(elapsed_s)

    def refresh(self) -> None:
        status, setup = self.state.status, self.state.setup
        if self._replay is None or not (status and setup):
            return
        self.view.refresh()
        self.console.replayed = status.time
        self.play.setText("Pause" if self.replay.playing else "Play")
        self.moment.setText(local(status.time, "%Y-%m-%d %H:%M:%S.%f")[:-5])
        alarms = ", ".join(alarm.title for alarm in status.alarms) or "none"
        simulated = "SIMULATED · " * setup.simulated
        self.then.setText(
            f"{simulated}{setup.station} · model {setup.model.label} · alarms then: {alarms}"
        )
        if not self.slider.isSliderDown():
            self.slider.setValue(round(_STEPS * self._share()))

    def _pair(
        self, name: str, go: Callable[[int], None], back: str, on: str
    ) -> tuple[QWidget, ...]:
        label = Text(f"  {name}", "muted")
        return label, Button("◀", lambda: go(-1), back), Button("▶", lambda: go(1), on)

    def _catch_up(self) -> None:
        try:
            if update := self.replay.poll():
                self.state.apply(update)
        except InspectorError as error:
            self.replay.playing = False
            self.then.setText(str(error))
            self.close_session()

    def _share(self) -> float:
        replay = self.replay
        if self._axis.value == "time":
            return (replay.time - replay.start) / max(replay.end - replay.start, 1e-3)
        first_m, last_m = replay.run_span_m
        return (replay.run_m - first_m) / max(last_m - first_m, 1e-3)

    def _scrub(self, share: float) -> None:
        replay, self._scrubbed = self.replay, False
        self._release()
        if self._axis.value == "time":
            replay.seek(replay.start + share * (replay.end - replay.start))
        else:
            first_m, last_m = replay.run_span_m
            replay.seek_run(first_m + share * (last_m - first_m))

    def _go_to_metre(self) -> None:
        """Of the coil that is on show."""
        coil, metres = self.state.status and self.state.status.coil, as_number(self.metre.text())
        if coil and metres is not None and self._replay:
            self._release()
            self.replay.playing = False
            self.replay.seek_run(
                coil.start_run_m + min(max(metres, 0), self._length_m(coil) - 1e-3)
            )
            self.metre.clear()
            self.metre.clearFocus()

    def _length_m(self, coil: Coil) -> float:
        whole = self.replay.session.coils.by_key(coil.key)
        return whole.coil.length_m if whole else coil.length_m

    def _toggle(self) -> None:
        self._release()
        if self.replay.time >= self.replay.session.last_time:
            self.replay.seek(self.replay.start)
        self.replay.playing = not self.replay.playing

    def _step(self, direction: int) -> None:
        self._release()
        self.replay.step(direction)

    def _next_defect(self, direction: int) -> None:
        self._show(self.replay.go_to_defect(direction, self._defect))

    def _next_alarm(self, direction: int) -> None:
        self._release()
        self.replay.go_to_alarm(direction)

    def _show(self, close_up: CloseUp | None) -> None:
        if close_up:
            self._release()
            self._catch_up()
            self.view.strip.refresh(0)
            self.view.strip.show_defect(close_up)
            self._defect = close_up.defect.id

    def _release(self) -> None:
        self._defect = None
        self.view.strip.set_held(False)
