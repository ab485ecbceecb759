"""Turns the state of feeds, outputs and readings into alarms."""

from collections.abc import Sequence

from inspector.domain.faults import Fault
from inspector.domain.readings import ReadingQuality
from inspector.engine.clock import Clock
from inspector.engine.pipeline import Pipeline
from inspector.link.messages import DeviceState
from inspector.plant.connection import Connection

_BAD_FOR_S = 10.0


class DeviceMonitor:
    def __init__(self, pipeline: Pipeline, connections: Sequence[Connection], clock: Clock) -> None:
        self._pipeline, self._connections, self._clock = pipeline, connections, clock
        self._usable_s: dict[str, float] = {}
        self._limited = pipeline.station.alarms.limited

    def report(self) -> None:
        pipeline = self._pipeline
        pipeline.devices = tuple(
            DeviceState(
                c.address,
                c.health.fault or c.health.feed_fault or c.health.output_fault,
                c.health.messages,
                c.health.noise,
            )
            for c in self._connections
        )
        bad = self._bad_readings()
        with pipeline.books() as ledger:
            for connection in self._connections:
                health, address = connection.health, connection.address
                has_failed = bool(health.fault or health.output_fault)
                ledger.signalling.set_failed(connection.outputs, has_failed=has_failed)
                for fault, used, why in (
                    (Fault.FEED_LOST, connection.feeds, health.fault or health.feed_fault),
                    (Fault.OUTPUT_LOST, connection.outputs, health.fault or health.output_fault),
                ):
                    if not (why or health.connected):
                        continue  # It is still connecting.
                    ledger.watch.condition(
                        fault, f"{address}: {why}" if used and why else "", address
                    )
            ledger.watch.condition(Fault.BAD_READING, ", ".join(bad))

    def _bad_readings(self) -> list[str]:
        """Those of feeds that work. A lost feed's readings are covered by its own alarm."""
        now_s, readings = self._clock.uptime_s(), self._pipeline.line.shown()
        lost = {device.address for device in self._pipeline.devices if device.fault}
        notes = {n: why for c in self._connections for n, why in c.health.notes.items() if why}
        bad = []
        for reading in readings:
            if reading.quality is ReadingQuality.MISSING:
                excused = bool(lost) or reading.name.lower() not in self._limited
            else:
                excused = reading.quality.usable or reading.source in lost
            if excused or reading.name not in self._usable_s:
                self._usable_s[reading.name] = now_s
            elif now_s - self._usable_s[reading.name] > _BAD_FOR_S:
                why = notes.get(reading.name, reading.quality.replace("_", " "))
                bad.append(f"{reading.name} is {why}")
        return bad
