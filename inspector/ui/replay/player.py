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
from inspector.ui.client.context import PageContext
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
_SLIDER_STEPS = 100_000
_MIN_SPAN = 1e-3  # It keeps an empty session from causing a division by zero.
_BEFORE_END_M = 1e-3


class Player(Page):
    every_s = READABLE_S
    closed = Signal()

    def __init__(self, context: PageContext) -> None:
        super().__init__(context)
        self.state = LiveState(is_replay=True)
        self.view = LineView(self.state)
        self.view.close_ups.chosen.connect(self._go_to_close_up)
        context.closed.connect(self.close_session)
        self._replay: Replay | None = None
        self._shown_defect_id: int | None = None
        self._slider_has_moved = False
        self.moment = Text(role="station")
        self.then = ElidedText(role="muted")
        self.play = Button("Play", self._play_or_pause, "Space", "primary")
        self.play.setMinimumWidth(70)
        self._speed = Choice(_SPEEDS)
        self._speed.choose(1)
        self._axis = Choice({"By time": "time", "By metre": "metre"})
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_SLIDER_STEPS)
        self.slider.setPageStep(_SLIDER_STEPS // 20)
        self.slider.actionTriggered.connect(self._note_slider_move)
        self.metre = QLineEdit(placeholderText="Go to m")
        self.metre.setMaximumWidth(80)
        self.metre.returnPressed.connect(self._go_to_metre)
        for widget in (self._speed, self._axis, self.slider):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.metre.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setLayout(column(self._control_bar(), (self.view, 1)))

    @property
    def replay(self) -> Replay:
        assert self._replay is not None, "`open` comes first"
        return self._replay

    def open(self, bookmark: Bookmark) -> None:
        self.close_session()
        # The player has a session of its own, because the catalog closes those that it drops.
        replay = Replay(Session(bookmark.session.folder))
        self._replay = replay
        self._release_view()
        if bookmark.defect is not None:
            self._show_defect(replay.show_defect(bookmark.defect))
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
        if self._slider_has_moved:
            self._slider_has_moved = False
            self._seek_share(self.slider.sliderPosition() / _SLIDER_STEPS)
        self._catch_up()
        self.view.strip.refresh(elapsed_s)

    def refresh(self) -> None:
        status = self.state.status
        setup = self.state.setup
        if self._replay is None or status is None or setup is None:
            return
        self.view.refresh()
        self.context.replay_time = status.time
        self.play.setText("Pause" if self.replay.playing else "Play")
        tenths = local(status.time, "%f")[0]
        self.moment.setText(f"{local(status.time)}.{tenths}")
        alarms = ", ".join(alarm.title for alarm in status.alarms) or "none"
        simulated = "SIMULATED · " if setup.simulated else ""
        self.then.setText(
            f"{simulated}{setup.station} · model {setup.model.label} · alarms then: {alarms}"
        )
        if not self.slider.isSliderDown():
            self.slider.setValue(round(_SLIDER_STEPS * self._played_share()))

    def _control_bar(self) -> Panel:
        back = Button("Sessions", self.closed.emit, "Esc")
        title = row(Text("REPLAY", "replayBadge"), self.moment, (self.then, 1), back, spacing=14)
        controls = row(
            self.play,
            self._speed,
            *_step_buttons("Frame", self._step_frame, back_key="Left", forward_key="Right"),
            *_step_buttons("Defect", self._step_defect, back_key="Up", forward_key="Down"),
            *_step_buttons("Alarm", self._step_alarm, back_key="PgUp", forward_key="PgDown"),
            (self.slider, 1),
            self._axis,
            self.metre,
            spacing=5,
        )
        layout = column(title, controls, spacing=6)
        layout.setContentsMargins(10, 7, 10, 8)
        bar = Panel("replay")
        bar.setLayout(layout)
        return bar

    def _catch_up(self) -> None:
        try:
            if update := self.replay.poll():
                self.state.apply(update)
        except InspectorError as error:
            self.replay.playing = False
            self.then.setText(str(error))
            self.close_session()

    def _played_share(self) -> float:
        """Returns how far the replay has come along the chosen axis, from 0 to 1."""
        replay = self.replay
        if self._axis.value == "time":
            return (replay.time - replay.start) / max(replay.end - replay.start, _MIN_SPAN)
        first_m, last_m = replay.run_span_m
        return (replay.run_m - first_m) / max(last_m - first_m, _MIN_SPAN)

    def _note_slider_move(self) -> None:
        # A drag sends many moves, and the next tick seeks only to the last of them.
        self._slider_has_moved = True

    def _seek_share(self, share: float) -> None:
        replay = self.replay
        self._release_view()
        if self._axis.value == "time":
            replay.seek(replay.start + share * (replay.end - replay.start))
        else:
            first_m, last_m = replay.run_span_m
            replay.seek_run(first_m + share * (last_m - first_m))

    def _go_to_metre(self) -> None:
        """Goes to the typed position on the coil that is shown."""
        coil = self.state.status.coil if self.state.status else None
        wanted_m = as_number(self.metre.text())
        if coil is None or wanted_m is None or self._replay is None:
            return
        self._release_view()
        self.replay.playing = False
        position_m = min(max(wanted_m, 0), self._whole_length_m(coil) - _BEFORE_END_M)
        self.replay.seek_run(coil.start_run_m + position_m)
        self.metre.clear()
        self.metre.clearFocus()

    def _whole_length_m(self, coil: Coil) -> float:
        result = self.replay.session.coils.by_key(coil.key)
        return result.coil.length_m if result else coil.length_m

    def _play_or_pause(self) -> None:
        self._release_view()
        if self.replay.time >= self.replay.session.last_time:
            self.replay.seek(self.replay.start)
        self.replay.playing = not self.replay.playing

    def _step_frame(self, direction: int) -> None:
        self._release_view()
        self.replay.step(direction)

    def _step_defect(self, direction: int) -> None:
        self._show_defect(self.replay.go_to_defect(direction, self._shown_defect_id))

    def _step_alarm(self, direction: int) -> None:
        self._release_view()
        self.replay.go_to_alarm(direction)

    def _go_to_close_up(self, close_up: CloseUp) -> None:
        self._show_defect(self.replay.show_defect(close_up.defect.id))

    def _show_defect(self, close_up: CloseUp | None) -> None:
        if close_up:
            self._release_view()
            self._catch_up()
            self.view.strip.refresh(0)
            self.view.strip.show_defect(close_up)
            self._shown_defect_id = close_up.defect.id

    def _release_view(self) -> None:
        """Lets the strip move again, after it was held on a defect."""
        self._shown_defect_id = None
        self.view.strip.set_held(False)


def _step_buttons(
    name: str, step: Callable[[int], None], *, back_key: str, forward_key: str
) -> tuple[QWidget, ...]:
    back = Button("◀", lambda: step(-1), back_key)
    forward = Button("▶", lambda: step(1), forward_key)
    return Text(f"  {name}", "muted"), back, forward
