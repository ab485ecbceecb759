"""The step from a frame to its results, and the state that a window may ask about."""

import logging
import threading
import uuid

from inspector.config.station import SimulatorSource, Station
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame, Scale
from inspector.domain.grading import grade
from inspector.engine.checkpoint import Checkpoint
from inspector.engine.clock import Clock
from inspector.engine.ledger import GapCause, Ledger
from inspector.engine.meter import Totals
from inspector.link.messages import Activity, Request, Setup, Status, Update
from inspector.vision.card import SIMULATED_MODEL
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model

log = logging.getLogger(__name__)

_CAMERA = "camera"


class Pipeline:
    """Any thread may call it. The model runs outside the lock, so that nobody waits for it."""

    def __init__(self, station: Station, model: Model, clock: Clock, before: Checkpoint) -> None:
        self.setup = _setup(station, model)
        self._model = model
        self._clock = clock
        self._ledger = Ledger(self.setup, station.camera.side, clock, before)
        self._lock = threading.Lock()
        self._activity = Activity.STARTING
        self._ticked_s = clock.uptime_s()

    @property
    def totals(self) -> Totals:
        return self._ledger.meter.totals

    def step(self, frame: Frame) -> None:
        """A frame that cannot be inspected, for whatever reason, is booked as a gap."""
        started_s = self._clock.uptime_s()
        findings, cause, detail = None, GapCause.UNREADABLE, frame.origin
        if frame.image is not None:
            try:
                findings = inspect_image(
                    self._model, frame.image, self._model.card.wanted(frame.readings)
                )
                cause, detail = (
                    GapCause.NO_STRIP,
                    "The picture is dark: check the lamp and the lens",
                )
            except Exception as error:  # Inspection goes on with the next frame.
                cause, detail = GapCause.ERROR, str(error)
        with self._lock:
            ledger = self._ledger
            ledger.alarms.end(_CAMERA)
            ledger.arrive(frame)
            if frame.image is not None and findings and findings.strip_px:
                ledger.inspected(
                    frame.image, frame.origin, findings, self._clock.uptime_s() - started_s
                )
                self._activity = Activity.INSPECTING
            else:
                ledger.gap(cause, detail, ledger.frame_m)
                self._activity = Activity.BLIND

    def tick(self) -> None:
        """Shows that the inspection loop is alive, with or without frames."""
        with self._lock:
            self._ticked_s = self._clock.uptime_s()
            self._ledger.tick()

    def camera_lost(self, detail: str) -> None:
        with self._lock:
            self._activity = Activity.BLIND
            self._ledger.begin_alarm(_CAMERA, "Camera lost", detail)

    def finish(self) -> None:
        with self._lock:
            self._activity = Activity.FINISHED
            self._ledger.alarms.end(_CAMERA)
            self._ledger.finish()

    def report(self, key: str, title: str, detail: str) -> None:
        """Raises an alarm for something that has happened."""
        with self._lock:
            self._ledger.raise_alarm(key, title, detail)

    def report_condition(self, key: str, title: str, detail: str | None) -> None:
        """Raises an alarm for a fault that lasts, or with no detail says that it has ended."""
        with self._lock:
            if detail is None:
                self._ledger.alarms.end(key)
            else:
                self._ledger.begin_alarm(key, title, detail)

    def answer(self, request: Request) -> Update:
        with self._lock:
            known = request.run_id == self.setup.run_id
            for key, total in request.acknowledge if known else ():
                if alarm := self._ledger.alarms.acknowledge(key, total):
                    log.info("Acknowledged: %s", alarm.title)
            if request.status_only:
                return Update(self.setup, self._status(), 0)
            return self._ledger.board.since(
                request.cursor if known else 0, self.setup, self._status()
            )

    def checkpoint(self, *, running: bool) -> Checkpoint:
        with self._lock:
            ledger = self._ledger
            return Checkpoint(
                saved_at=self._clock.time(),
                running=running and self._activity is not Activity.FINISHED,
                station=self.setup.station,
                settings_digest=self.setup.settings_digest,
                alarms=ledger.alarms.standing,
                coil=ledger.coil,
                next_frame=ledger.next_frame,
                frame_m=ledger.frame_m,
                next_defect_id=ledger.next_defect_id,
            )

    def _status(self) -> Status:
        coil = self._ledger.coil
        recent = self._ledger.meter.recent if self._activity is Activity.INSPECTING else Totals()
        return Status(
            activity=self._activity,
            uptime_s=self._clock.uptime_s(),
            stalled_s=self._clock.uptime_s() - self._ticked_s,
            coil=coil,
            grade=grade(coil.area_percent if coil else None, self.setup.grades),
            speed_m_per_min=recent.speed_m_per_min,
            frames_per_s=recent.frames_per_s,
            alarms=self._ledger.alarms.standing,
        )


def _setup(station: Station, model: Model) -> Setup:
    types = model.card.type_names
    if missing := [name for name in station.alarms.critical_types if name not in types]:
        raise InspectorError(
            f"alarms.critical_types: the model {model.card.name} has no type '{missing[0]}'; "
            f"choose from {', '.join(types)}"
        )
    camera = station.camera
    source = camera.source
    simulated = isinstance(source, SimulatorSource)
    notices = {
        "This version does not read the station's feeds.": bool(station.feeds),
        "No defect type is set to alarm.": not station.alarms.critical_types,
        SIMULATED_MODEL: model.card.simulated and not simulated,
    }
    return Setup(
        run_id=uuid.uuid4().hex,
        station=station.name,
        settings_digest=station.digest,
        source="simulator"
        if isinstance(source, SimulatorSource)
        else f"{source.kind} {source.path.name}",
        simulated=simulated,
        scale=Scale(camera.mm_per_px.across, camera.mm_per_px.along),
        model=model.card.name,
        types=types,
        critical_types=station.alarms.critical_types,
        provider=model.provider,
        no_gpu_reason=model.no_gpu_reason,
        grades=station.grades,
        notices=tuple(text for text, applies in notices.items() if applies),
    )
