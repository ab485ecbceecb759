"""The simulated line's process, served as a plant would serve it. It is `inspector simulate`."""

import asyncio
import contextlib
import logging
import os
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from inspector.domain.readings import COIL_ID, LINE_POSITION, LINE_SPEED, Value
from inspector.plant.certificates import own_identity
from inspector.plant.opcua_server import Admission, Tree, serving
from inspector.simulation.line import SimulatedLine

log = logging.getLogger(__name__)

SET_POINT = "Line.SpeedSetPoint"
SIGNALS = tuple(f"Inspection.{name}" for name in ("Horn", "Stop", "Reject", "Heartbeat"))
_STEP_S = 0.1


@dataclass(frozen=True)
class PlantSimulator:
    """With `certificates`, the server takes only signed and encrypted sessions."""

    opcua_port: int = 4840
    serial_port: int = 7010
    pty: Path | None = None
    seed: int = 2
    speed_m_per_min: float = 60.0
    certificates: Path | None = None
    login: tuple[str, str] | None = None

    def run(self, stop: threading.Event, duration_s: float | None = None) -> None:
        asyncio.run(self._run(stop, duration_s))

    async def _run(self, stop: threading.Event, duration_s: float | None) -> None:
        line = SimulatedLine(self.seed)
        url = f"opc.tcp://127.0.0.1:{self.opcua_port}"
        controls = {SET_POINT: self.speed_m_per_min, **dict.fromkeys(SIGNALS, False)}
        examples = {**_as_tags(_values(line, 0.0, 0.0)), **controls}
        identity = own_identity(self.certificates, "simulator") if self.certificates else None
        async with contextlib.AsyncExitStack() as stack:
            tree = await stack.enter_async_context(
                serving(url, examples, identity, Admission(login=self.login), controls)
            )
            serial = stack.enter_context(contextlib.closing(_SerialEnd(self.pty)))
            listener = await asyncio.start_server(serial.attend, "127.0.0.1", self.serial_port)
            stack.callback(listener.close)
            log.info("SIMULATED process at %s, as ns=2;s=Line.NAME", url)
            log.info(
                "SIMULATED process at socket://127.0.0.1:%d %s", self.serial_port, self.pty or ""
            )
            if duration_s:
                asyncio.get_running_loop().call_later(duration_s, stop.set)
            await _play(line, tree, serial, stop)


async def _play(
    line: SimulatedLine, tree: Tree, serial: "_SerialEnd", stop: threading.Event
) -> None:
    position_m, last = 0.0, time.monotonic()
    levels = dict.fromkeys(SIGNALS[:-1], False)
    while not stop.is_set():
        for name, was in levels.items():
            levels[name] = await tree.read(name)
            if levels[name] != was:
                log.info("%s is %s", name, "ON" if levels[name] else "off")
        halted = levels["Inspection.Stop"] or serial.stop_requested
        speed = 0.0 if halted else max(await tree.read(SET_POINT), 0.0)
        position_m, last = position_m + speed / 60 * ((now := time.monotonic()) - last), now
        values = _values(line, position_m, speed)
        await tree.show(_as_tags(values))
        pairs = (f"{k}={v:.3f}" if isinstance(v, float) else f"{k}={v}" for k, v in values.items())
        serial.send(f"{','.join(pairs)}\r\n".encode())
        await asyncio.sleep(_STEP_S)


def _values(line: SimulatedLine, position_m: float, speed: float) -> dict[str, Value]:
    number = int(position_m / line.frame_m)
    motion = {LINE_SPEED: float(speed), LINE_POSITION: position_m}
    return {**motion, COIL_ID: line.coil_id(number), **line.readings(number)}


def _as_tags(values: dict[str, Value]) -> dict[str, Value]:
    return {f"Line.{name}": value for name, value in values.items()}


class _SerialEnd:
    """A serial device server's socket, and on request a pseudo-terminal behind a link."""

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

    async def attend(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(writer)
        with contextlib.suppress(ConnectionError, asyncio.CancelledError):
            while data := await reader.read(1024):
                self._heard(data)
        self._clients.discard(writer)
        writer.close()

    def send(self, line: bytes) -> None:
        for writer in self._clients:
            if not writer.transport.get_write_buffer_size():
                writer.write(line)
        if self._link:
            with contextlib.suppress(BlockingIOError):  # Nobody reads, or nobody has written.
                os.write(self._terminal, line)
                self._heard(os.read(self._terminal, 1024))

    def close(self) -> None:
        if self._link:
            self._link.unlink(missing_ok=True)
            os.close(self._terminal)
            os.close(self._far_end)

    def _heard(self, data: bytes) -> None:
        for word in data.decode("ascii", "replace").split():
            if word in ("STOP=0", "STOP=1"):
                self.stop_requested = word == "STOP=1"
            if not word.startswith("HEARTBEAT"):
                log.info("Serial line received %r", word)
