"""Answers windows, and carries out what people ask of the engine."""

import threading
from dataclasses import replace
from typing import assert_never

from inspector.config.secrets import pin_opens
from inspector.domain.alarms import MAX_SHELF_S
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.api.camera_setup import CameraSetup
from inspector.engine.api.station_info import station_info_of
from inspector.engine.pipeline import Pipeline
from inspector.link import commands
from inspector.link.inbox import Inbox
from inspector.link.messages import Request, Update
from inspector.sessions.model_choice import ModelChoice
from inspector.vision.model import Model

_MAX_NAME = 60
_MAX_REASON = 500
_MAX_KEPT_FRAMES = 5000


class CommandHandler:
    """The link's thread calls it. Loading a model and setting a camera run on another thread."""

    def __init__(self, pipeline: Pipeline, cameras: CameraSetup, stop: threading.Event) -> None:
        self._cameras = cameras
        self._pipeline = pipeline
        self._station = pipeline.station
        self._stop = stop
        self._inbox = Inbox(self._carry_out, _is_slow)

    def answer(self, request: Request) -> Update:
        if request.stop:
            self._stop.set()
        # A command for an earlier engine may be about what this one has never shown.
        if request.run_id == self._pipeline.info.run_id:
            for command in request.commands:
                who = (command.who or request.who).strip()[:_MAX_NAME]
                self._inbox.receive(command, who or "unknown")
        # The answers are taken first, so that the update shows the result of each.
        answers = self._inbox.answers(request.commands)
        snapshot = self._cameras.snapshot(request.snapshot) if request.snapshot else None
        return replace(self._pipeline.update(request), answers=answers, snapshot=snapshot)

    def _carry_out(self, command: commands.Command, who: str) -> None:
        alarms = self._pipeline.alarms
        records = self._pipeline.records
        match command:
            case commands.Acknowledge(key, total):
                alarms.acknowledge(key, total, who)
            case commands.Silence():
                alarms.silence(who)
            case commands.Shelve():
                self._shelve(command, who)
            case commands.Unshelve(key):
                alarms.unshelve(key, who)
            case commands.Enter():
                self._enter(command, who)
            case commands.KeepFrames(count):
                records.keep_next_frames(min(count, _MAX_KEPT_FRAMES))
            case commands.UseModel() | commands.AcceptView() | commands.SetControl():
                self._carry_out_for_engineer(command, who)
            case commands.LogAction(action, detail):
                records.log_action(who, action, detail)
            case _:
                assert_never(command)

    def _carry_out_for_engineer(
        self, command: commands.UseModel | commands.AcceptView | commands.SetControl, who: str
    ) -> None:
        match command:
            case commands.UseModel():
                self._use_model(command, who)
            case commands.AcceptView():
                self._accept_view(command, who)
            case commands.SetControl():
                self._require_pin(command.pin, who, Message(Code.SETTING_UP_CAMERA))
                self._cameras.set_control(command, who)
            case _:
                assert_never(command)

    def _shelve(self, command: commands.Shelve, who: str) -> None:
        alarms = self._pipeline.alarms
        why = command.why.strip()[:_MAX_REASON]
        if not why or not 0 < command.seconds <= MAX_SHELF_S:
            hours = MAX_SHELF_S // 3600
            raise InspectorError(f"Shelving needs a reason, and at most {hours} hours")
        alarm = next((alarm for alarm in alarms.listed if alarm.key == command.key), None)
        if alarm is None:
            raise InspectorError("That alarm is no longer in the list")
        if alarm.priority == "high":
            self._require_pin(
                command.pin, who, Message.of(Code.SHELVING, alarm=alarm.title_message)
            )
        alarms.shelve(command.key, command.seconds, why, who)

    def _enter(self, command: commands.Enter, who: str) -> None:
        self._pipeline.line.enter(command.name, command.text, who)
        if command.text:
            detail = Message.of(Code.VALUE_ENTERED, name=command.name, text=command.text)
        else:
            detail = Message.of(Code.VALUE_CLEARED, name=command.name)
        self._pipeline.records.log_action(who, Code.ENTERED_BY_HAND, detail)

    def _use_model(self, command: commands.UseModel, who: str) -> None:
        """Inspection goes on with the old model while the new one loads, and if it is refused."""
        self._require_pin(command.pin, who, Message(Code.CHANGING_MODEL))
        choice = ModelChoice(self._station)
        before = self._pipeline.info.model
        model = Model(command.path or choice.previous(), self._station.device, threads=1)
        # This raises for a model that does not fit the station, before the choice is saved.
        station_info_of(self._station, model)
        if self._stop.is_set():
            raise InspectorError("The station stopped before the model was loaded")
        if command.path:
            choice.adopt(model.path, model.identity)
        else:
            choice.roll_back()
        self._pipeline.use_model(model)
        detail = Message.of(Code.OLD_TO_NEW, old=before.label, new=model.identity.label)
        self._pipeline.records.log_action(who, Code.MODEL_CHANGED, detail)

    def _accept_view(self, command: commands.AcceptView, who: str) -> None:
        self._require_pin(command.pin, who, Message(Code.ACCEPTING_VIEW))
        self._pipeline.accept_current_view()
        self._pipeline.records.log_action(who, Code.VIEW_ACCEPTED)

    def _require_pin(self, pin: str, who: str, purpose: Message) -> None:
        if not pin_opens(pin, self._station.engineer_pin):
            self._pipeline.records.log_action(who, Code.WRONG_PIN, purpose)
            raise InspectorError(f"The engineer's PIN is needed for {purpose.text}")


def _is_slow(command: commands.Command) -> bool:
    return isinstance(command, commands.UseModel | commands.SetControl)
