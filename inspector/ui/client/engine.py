"""The window's side of the link to the engine."""

import time
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.domain.alarms import Alarm
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.launcher.engine_handle import EngineHandle
from inspector.link.client import MAX_NO_ANSWER_S, LinkClient
from inspector.link.commands import Acknowledge, Command, LogAction, Silence
from inspector.sessions.model_choice import ModelChoice
from inspector.ui.client.operator import Operator
from inspector.ui.client.state import LiveState
from inspector.ui.dialogs.waiting import wait_until


class EngineClient:
    """Keeps the engine's latest state, and sends commands in the operator's name."""

    def __init__(
        self, window: QWidget, station: EngineHandle | None, place: Path, operator: Operator
    ) -> None:
        self.station = station  # It is None when the window only shows stored sessions.
        self.state = LiveState()
        self._window = window
        self._operator = operator
        self._link = LinkClient(place)
        self._heard_at = time.monotonic()
        operator.wrong_pin_given.connect(lambda purpose: self.record(Code.WRONG_PIN, purpose))

    def poll(self) -> None:
        """Takes the engine's update if one has come, and asks for the next. It never waits."""
        if self.station is None:
            return
        if update := self._link.poll():
            self._heard_at = time.monotonic()
            self.state.apply(update)
        self._link.ask()
        self.state.tick()

    def close(self) -> None:
        self._link.give_up()
        self._link.close()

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
        """Sends a command that the engine never refuses, and does not wait for the answer."""
        self._link.send(command, self._operator.name)

    def record(self, action: Code, detail: Message | None = None, who: str = "") -> None:
        """Adds an action to the history. It goes under the operator's name, or under `who`."""
        self._link.send(LogAction(action, detail), who or self._operator.name)

    def carry_out(self, command: Command, waiting_text: str = "The station is working.") -> None:
        """Returns when the engine has done the command, or raises the reason why it has not.

        The banner works during the wait.
        """
        if self.state.status is None:
            raise InspectorError("The station is not running")
        sent = self._link.send(command, self._operator.name)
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
