"""Turns the state of feeds, outputs and readings into alarms."""

from collections.abc import Sequence

from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.readings import ReadingQuality, reading_key
from inspector.engine.pipeline import Pipeline
from inspector.link.messages import DeviceState, ShownReading
from inspector.plant.connection import Connection

_BAD_FOR_S = 10.0


class DeviceMonitor:
    """The engine's main loop calls `report`."""

    def __init__(self, pipeline: Pipeline, connections: Sequence[Connection]) -> None:
        self._pipeline = pipeline
        self._connections = connections
        self._last_good_s: dict[str, float] = {}  # By the reading's name.

    def report(self) -> None:
        devices = tuple(_state_of(connection) for connection in self._connections)
        self._pipeline.set_devices(devices)
        for connection in self._connections:
            self._report_connection(connection)
        bad = self._bad_readings({device.address for device in devices if device.fault})
        detail = Message.of(Code.LIST, items=tuple(bad)) if bad else None
        self._pipeline.alarms.set_fault(Fault.BAD_READING, detail)

    def _report_connection(self, connection: Connection) -> None:
        health = connection.health
        feed_fault = health.fault or health.feed_fault
        output_fault = health.fault or health.output_fault
        self._pipeline.outputs.set_failed(connection.outputs, has_failed=bool(output_fault))
        self._set_fault(Fault.FEED_LOST, connection, feed_fault, is_used=bool(connection.feeds))
        self._set_fault(
            Fault.OUTPUT_LOST, connection, output_fault, is_used=bool(connection.outputs)
        )

    def _set_fault(self, fault: Fault, connection: Connection, why: str, *, is_used: bool) -> None:
        if not (why or connection.health.connected):
            return  # It is still connecting.
        detail = None
        if is_used and why:
            detail = Message.of(Code.OF_SOURCE, source=connection.address, detail=why)
        self._pipeline.alarms.set_fault(fault, detail, connection.address)

    def _bad_readings(self, lost_sources: set[str]) -> list[Message]:
        """Describes each reading that has been bad for a while, though its feed works."""
        now_s = self._pipeline.clock.uptime_s()
        notes = {
            name: note
            for connection in self._connections
            for name, note in connection.health.notes.items()
            if note
        }
        bad = []
        for reading in self._pipeline.line.shown():
            if not self._is_bad(reading, lost_sources) or reading.name not in self._last_good_s:
                self._last_good_s[reading.name] = now_s
            elif now_s - self._last_good_s[reading.name] > _BAD_FOR_S:
                bad.append(_describe(reading, notes.get(reading.name)))
        return bad

    def _is_bad(self, reading: ShownReading, lost_sources: set[str]) -> bool:
        """A lost feed has an alarm of its own. A missing reading counts only if it has a limit."""
        if reading.quality is ReadingQuality.MISSING:
            has_limit = reading_key(reading.name) in self._pipeline.station.alarms.limited
            return has_limit and not lost_sources
        return not reading.quality.usable and reading.source not in lost_sources


def _describe(reading: ShownReading, device_status: str | None) -> Message:
    if device_status:
        return Message.of(Code.READING_STATUS, name=reading.name, status=device_status)
    return Message.of(Code.READING_QUALITY, name=reading.name, quality=reading.quality.value)


def _state_of(connection: Connection) -> DeviceState:
    health = connection.health
    return DeviceState(
        address=connection.address,
        fault=health.fault or health.feed_fault or health.output_fault,
        messages=health.messages,
        noise=health.noise,
    )
