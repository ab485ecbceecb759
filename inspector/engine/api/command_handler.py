"""Answers windows, and carries out what people ask of the engine."""

import threading
from dataclasses import replace

from inspector.config.secrets import pin_opens
from inspector.domain.alarms import MAX_SHELF_S
from inspector.domain.errors import InspectorError
from inspector.engine.api.station_info import station_info_of
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.link import commands
from inspector.link.inbox import Inbox
from inspector.link.messages import Request, Update
from inspector.sessions.model_choice import ModelChoice
from inspector.vision.model import Model

_MAX_TEXT = 500
_MAX_KEPT_FRAMES = 5000


class CommandHandler:
    """The link's thread calls it. A model is loaded on another thread, since that is slow."""

    def __init__(self, pipeline: Pipeline, clock: Clock, stop: threading.Event) -> None:
        self._pipeline, self._clock, self._stop = pipeline, clock, stop
        self._station = pipeline.station
        self._inbox = Inbox(self._carry_out, lambda command: isinstance(command, commands.UseModel))

    def answer(self, request: Request) -> Update:
        if request.stop:
            self._stop.set()
        # A command for an earlier engine may be about what this one has never shown.
        if request.run_id == self._pipeline.setup.run_id:
            for command in request.commands:
                who = (command.who or request.who).strip()[:60]
                self._inbox.receive(command, who or "unknown")
        # The answers are taken first, so that the update shows the result of each.
        answers = self._inbox.answers(request.commands)
        return replace(self._pipeline.update(request), answers=answers)

    def _carry_out(self, command: commands.Command, who: str) -> None:
        pipeline, now = self._pipeline, self._clock.time()
        match command:
            case commands.Shelve():
                self._shelve(command, who)
            case commands.Enter(name, text):
                pipeline.line.enter(name, text, who)
                pipeline.note(
                    who, "Entered by hand", f"{name} = {text}" if text else f"{name} cleared"
                )
            case commands.UseModel():
                self._use_model(command, who)
            case commands.AcceptView():
                self._require_pin(command.pin, who, "accepting the cameras' view")
                with pipeline.books() as ledger:
                    ledger.camera_checks.accept_current_view()
                pipeline.note(who, "Camera view accepted")
            case commands.LogAction(action, detail):
                pipeline.note(who, action[:60], detail[: 8 * _MAX_TEXT])
        with pipeline.books() as ledger:
            match command:
                case commands.Acknowledge(key, total):
                    ledger.watch.alarms.acknowledge(key, total, who, now)
                case commands.Silence():
                    ledger.watch.alarms.silence(who, now)
                case commands.Unshelve(key):
                    ledger.watch.alarms.unshelve(key, who, now)
                case commands.KeepFrames(count):
                    ledger.journal.wanted_frames = min(count, _MAX_KEPT_FRAMES)

    def _shelve(self, command: commands.Shelve, who: str) -> None:
        why = command.why.strip()[:_MAX_TEXT]
        if not why or not 0 < command.seconds <= MAX_SHELF_S:
            raise InspectorError(
                f"Shelving needs a reason, and at most {MAX_SHELF_S // 3600} hours"
            )
        alarm = next((a for a in self._pipeline.status().alarms if a.key == command.key), None)
        if alarm is None:
            raise InspectorError("That alarm no longer stands")
        if alarm.priority == "high":
            self._require_pin(command.pin, who, f"shelving {alarm.title}")
        with self._pipeline.books() as ledger:
            ledger.watch.alarms.shelve(command.key, command.seconds, why, who, self._clock.time())

    def _use_model(self, command: commands.UseModel, who: str) -> None:
        """Inspection goes on with the old model while the new one loads, and if it is refused."""
        self._require_pin(command.pin, who, "changing the model")
        choice, before = ModelChoice(self._station), self._pipeline.setup.model
        model = Model(command.path or choice.previous(), self._station.device, threads=1)
        station_info_of(
            self._station, model
        )  # A model that it refuses must not be saved as the choice.
        if self._stop.is_set():
            raise InspectorError("The station stopped before the model was loaded")
        if command.path:
            choice.adopt(model.path, model.identity)
        else:
            choice.roll_back()
        self._pipeline.use_model(model)
        self._pipeline.note(who, "Model changed", f"{before.label} to {model.identity.label}")

    def _require_pin(self, pin: str, who: str, for_what: str) -> None:
        if not pin_opens(pin, self._station.engineer_pin):
            self._pipeline.note(who, "Wrong PIN", for_what)
            raise InspectorError(f"The engineer's PIN is needed for {for_what}")
