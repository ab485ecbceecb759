"""Serves the simulated line's process as a plant would. This is `inspector simulate`."""

import asyncio
import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from inspector.domain.readings import COIL_ID, LINE_POSITION, LINE_SPEED, WELD, Value
from inspector.plant.certificates import own_identity
from inspector.plant.opcua_server import Admission, Tree, serving
from inspector.simulation.line import SimulatedLine

log = logging.getLogger(__name__)

SET_POINT = "Line.SpeedSetPoint"
_STOP = "Inspection.Stop"
_LOGGED_SIGNALS = ("Inspection.Horn", _STOP, "Inspection.Reject")
SIGNALS = (*_LOGGED_SIGNALS, "Inspection.Heartbeat")
_STEP_S = 0.1
_WELD_SENSOR_M = 10.0  # The sensor is this far before the camera.
_ID_EARLY_M = 3.0
_MAX_READ_BYTES = 1024


@dataclass(frozen=True)
class PlantSimulator:
    """Serves OPC UA and a serial line. With `certificates`, sessions are signed and encrypted."""

    opcua_port: int = 4840
    serial_port: int = 7010
    pty: Path | None = None
    seed: int = 2
    speed_m_per_min: float = 60.0
    certificates: Path | None = None
    login: tuple[str, str] | None = None
    has_welds: bool = False

    def run(self, stop: threading.Event, duration_s: float | None = None) -> None:
        asyncio.run(self._run(stop, duration_s))

    async def _run(self, stop: threading.Event, duration_s: float | None) -> None:
        line = SimulatedLine(self.seed)
        url = f"opc.tcp://127.0.0.1:{self.opcua_port}"
        controls = {SET_POINT: self.speed_m_per_min, **dict.fromkeys(SIGNALS, False)}
        readings_at = partial(_readings, line, has_welds=self.has_welds)
        first_readings = readings_at(0.0, 0.0)
        examples = {**_as_tags(first_readings), **controls}
        identity = own_identity(self.certificates, "simulator") if self.certificates else None
        async with contextlib.AsyncExitStack() as stack:
            tree = await stack.enter_async_context(
                serving(url, examples, identity, Admission(login=self.login), writable=controls)
            )
            serial = stack.enter_context(contextlib.closing(_SerialEnd(self.pty)))
            listener = await asyncio.start_server(
                serial.serve_client, "127.0.0.1", self.serial_port
            )
            stack.callback(listener.close)
            log.info("SIMULATED process at %s, as ns=2;s=Line.NAME", url)
            log.info(
                "SIMULATED process at socket://127.0.0.1:%d %s", self.serial_port, self.pty or ""
            )
            if duration_s:
                asyncio.get_running_loop().call_later(duration_s, stop.set)
            await _play(readings_at, tree, serial, stop)


async def _play(
    readings_at: Callable[[float, float], dict[str, Value]],
    tree: Tree,
    serial: "_SerialEnd",
    stop: threading.Event,
) -> None:
    """Moves the line and sends its readings, until `stop` is set."""
    position_m = 0.0
    moved_at = time.monotonic()
    levels = dict.fromkeys(_LOGGED_SIGNALS, False)
    while not stop.is_set():
        for name in _LOGGED_SIGNALS:
            level = await tree.read(name)
            if level != levels[name]:
                log.info("%s is %s", name, "ON" if level else "off")
            levels[name] = level
        is_halted = levels[_STOP] or serial.stop_requested
        speed_m_per_min = 0.0 if is_halted else max(await tree.read(SET_POINT), 0.0)
        now = time.monotonic()
        position_m += speed_m_per_min / 60 * (now - moved_at)
        moved_at = now
        readings = readings_at(position_m, speed_m_per_min)
        await tree.show(_as_tags(readings))
        serial.send(_as_telegram(readings))
        await asyncio.sleep(_STEP_S)


def _readings(
    line: SimulatedLine, position_m: float, speed_m_per_min: float, *, has_welds: bool
) -> dict[str, Value]:
    number = int(position_m / line.frame_m)
    readings: dict[str, Value] = {
        LINE_SPEED: float(speed_m_per_min),
        LINE_POSITION: position_m,
        COIL_ID: line.coil_id(number),
        **line.readings(number),
    }
    if has_welds:
        readings[COIL_ID] = line.coil_id(int((position_m + _ID_EARLY_M) / line.frame_m))
        readings[WELD] = float(line.welds_passed(int((position_m + _WELD_SENSOR_M) / line.frame_m)))
    return readings


def _as_telegram(values: dict[str, Value]) -> bytes:
    pairs = [
        f"{name}={value:.3f}" if isinstance(value, float) else f"{name}={value}"
        for name, value in values.items()
    ]
    return f"{','.join(pairs)}\r\n".encode()


def _as_tags(values: dict[str, Value]) -> dict[str, Value]:
    return {f"Line.{name}": value for name, value in values.items()}


class _SerialEnd:
    """Acts as a serial device server. With a `link`, it also serves a pseudo-terminal there."""

    def __init__(self, link: Path | None) -> None:
        self.stop_requested = False
        self._link = link
        self._clients: set[asyncio.StreamWriter] = set()
        if link:
            import tty  # Windows has none.

            self._terminal, self._far_end = os.openpty()
            tty.setraw(self._far_end)
            os.set_blocking(self._terminal, False)
            if link.is_symlink():
                link.unlink()
            link.symlink_to(os.ttyname(self._far_end))

    async def serve_client(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._clients.add(writer)
        with contextlib.suppress(ConnectionError, asyncio.CancelledError):
            while data := await reader.read(_MAX_READ_BYTES):
                self._receive(data)
        self._clients.discard(writer)
        writer.close()

    def send(self, line: bytes) -> None:
        for writer in self._clients:
            if not writer.transport.get_write_buffer_size():
                writer.write(line)
        if self._link:
            with contextlib.suppress(BlockingIOError):  # Nobody reads, or nobody has written.
                os.write(self._terminal, line)
                self._receive(os.read(self._terminal, _MAX_READ_BYTES))

    def close(self) -> None:
        if self._link:
            self._link.unlink(missing_ok=True)
            os.close(self._terminal)
            os.close(self._far_end)

    def _receive(self, data: bytes) -> None:
        for word in data.decode("ascii", "replace").split():
            if word in ("STOP=0", "STOP=1"):
                self.stop_requested = word == "STOP=1"
            if not word.startswith("HEARTBEAT"):
                log.info("Serial line received %r", word)
