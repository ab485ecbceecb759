"""What every page works with: the running station, its stored sessions, and who is at the keys."""

import getpass
import time
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.config.secrets import pin_opens
from inspector.domain.alarms import Alarm
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.launcher.engine_handle import EngineHandle
from inspector.link.client import MAX_NO_ANSWER_S, LinkClient
from inspector.link.commands import Acknowledge, Command, LogAction, Silence
from inspector.sessions.model_choice import ModelChoice
from inspector.sessions.session import Sessions
from inspector.ui.client.background import Store
from inspector.ui.client.state import LiveState
from inspector.ui.common.widgets import ask
from inspector.ui.dialogs.waiting import wait_until
from inspector.ui.shell.horn import Horn

_FRAME_MS = 33


class Console(QObject):
    """With no `station`, it only looks at what is stored at `place`."""

    ticked = Signal(float)  # With the seconds since the last tick.
    replay_wanted = Signal(object)
    closed = Signal()

    def __init__(self, parent: QWidget, station: EngineHandle | None, place: Path) -> None:
        super().__init__(parent)
        self.station, self.place = station, place
        self.state = LiveState()
        self.horn = Horn(self)
        self.who = getpass.getuser()
        self.replayed: float | None = None  # The moment that a replay has reached.
        self._window = parent
        self._link = LinkClient(place)
        self._store = Store(place)
        self._ticked_at = self._heard_at = time.monotonic()
        self._timer = QTimer(self, interval=_FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self.horn.set_sounding(False)
        self._link.give_up()
        self._link.close()
        self.closed.emit()
        self._store.close()

    def sessions(self) -> Sessions:
        """As they are now."""
        return self._store.current()

    def model_in_use(self) -> str | None:
        return ModelChoice(self.station.settings).current() if self.station else None

    def acknowledge(self, alarm: Alarm) -> None:
        if not self.state.acknowledge(alarm):
            self.send(Acknowledge(alarm.key, alarm.total))

    def silence(self) -> None:
        self.state.silence()
        # A lost engine would get the command late, and silence alarms that nobody has heard.
        if not self.state.engine_lost:
            self.send(Silence())

    def send(self, command: Command) -> None:
        """For what the engine never refuses."""
        self._link.send(command, self.who)

    def record(self, action: Code, detail: Message | None = None, who: str = "") -> None:
        self._link.send(LogAction(action, detail), who or self.who)

    def carry_out(self, command: Command, waiting_text: str = "The station is working.") -> None:
        """Returns when the engine has done the command, or raises the reason why it has not.

        The banner works during the wait.
        """
        if self.state.status is None:
            raise InspectorError("The station is not running")
        sent = self._link.send(command, self.who)
        asked_at = time.monotonic()

        def has_ended() -> bool:
            if time.monotonic() - max(asked_at, self._heard_at) > MAX_NO_ANSWER_S:
                self._link.give_up()
            return sent.answer is not None

        wait_until(self._window, waiting_text, has_ended)
        if sent.answer is None:
            raise InspectorError("The station has not finished this yet. It may still be done.")
        if sent.answer.refusal:
            raise InspectorError(sent.answer.refusal)

    def engineer_pin(self, for_what: Message) -> str | None:
        """Asks for it if the station has one. None if it was not given."""
        if self.station is None or (hashed := self.station.settings.engineer_pin) is None:
            return ""
        field, given = QLineEdit(echoMode=QLineEdit.EchoMode.Password), []

        def check() -> None:
            if not pin_opens(field.text(), hashed):
                self.record(Code.WRONG_PIN, for_what)
                raise InspectorError("That is not the engineer's PIN")
            given.append(field.text())

        ask(
            self._window,
            "Unlock",
            {"PIN": field},
            check,
            f"The engineer's PIN is needed for {for_what.text}.",
        )
        return given[0] if given else None

    def _tick(self) -> None:
        if self._store.untidy.due():
            self._store.tidy()
        if self.station:
            if update := self._link.poll():
                self._heard_at = time.monotonic()
                self.state.apply(update)
            self._link.ask()
            self.state.tick()
            self.horn.set_sounding(self.state.horn_sounds)
        before, self._ticked_at = self._ticked_at, time.monotonic()
        self.ticked.emit(self._ticked_at - before)
