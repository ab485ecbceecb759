"""A serial port, or any of pyserial's URLs, for as long as it stays open."""

import errno
import os
import time
from contextlib import closing

import serial

from inspector.config.plant import SerialFeed, SerialOutput, SerialPort, wire_bytes
from inspector.domain.readings import COIL_ID, Value
from inspector.domain.timing import Every
from inspector.plant.connection import Connection, DeviceError
from inspector.plant.telegrams import LineSplitter, NoiseError, Values, parse_line

MAX_LINES_PER_S = 1000
_RESTART_S = 2.0  # A gauge that has been switched off and on needs its start command again.


def serve_serial(connection: Connection) -> None:
    outputs = [output for output in connection.outputs if isinstance(output, SerialOutput)]
    feed = next((feed for feed in connection.feeds if isinstance(feed, SerialFeed)), None)
    try:
        with closing(_open(feed or outputs[0], outputs)) as port:
            reader = feed and _Reader(feed, port, connection)
            connection.opened()
            while not connection.closing.is_set():
                _write(port, connection)
                data = port.read(65_536)
                if reader:
                    reader.take(data)
            _write(port, connection)
            _write(port, connection, release=True)
    except OSError as error:  # Which pyserial's own errors are.
        raise DeviceError(_explained(error)) from error


def _explained(error: OSError) -> str:
    if error.errno == errno.ENOENT:
        return "there is no such port: is it plugged in?"
    if error.errno in (errno.EAGAIN, errno.EBUSY):
        return "another program has the port"
    if "disconnected" in str(error):
        return "it has been unplugged"
    return os.strerror(error.errno) if error.errno else str(error)


def _open(settings: SerialPort, outputs: list[SerialOutput]) -> serial.SerialBase:
    bits, parity, stop_bits = tuple(settings.framing.upper())
    port = serial.serial_for_url(
        settings.port,
        do_not_open=True,
        baudrate=settings.baud,
        bytesize=int(bits),
        parity=parity,
        stopbits=int(stop_bits),
        timeout=0.005 if outputs else 0.02,  # An output waits for at most one read.
        write_timeout=None if settings.port.startswith("rfc2217:") else 1.0,
        exclusive=True,
    )
    for output in outputs:
        if output.pin:
            setattr(port, output.pin, output.invert)  # Or opening would raise it.
    port.open()
    return port


def _write(port: serial.SerialBase, connection: Connection, *, release: bool = False) -> None:
    for output, high in connection.changes(release=release):
        assert isinstance(output, SerialOutput)
        if output.pin:
            setattr(port, output.pin, high)
        elif text := output.send_on if high else output.send_off:
            port.write(wire_bytes(text))


class _Reader:
    def __init__(self, feed: SerialFeed, port: serial.SerialBase, connection: Connection) -> None:
        self._feed, self._port, self._connection = feed, port, connection
        self._lines = LineSplitter(feed.terminator)
        self._start, self._poll, self._second = (
            Every(_RESTART_S, time.monotonic),
            Every(feed.poll_every_s, time.monotonic),
            Every(1, time.monotonic),
        )
        self._lines_left = MAX_LINES_PER_S
        self._noise_when_heard = connection.health.noise
        self._coil: Value | None = None
        self._repeats_coil = False
        self._heard_at: float | None = None
        self._opened_at = time.monotonic()
        # Bytes that come at once are the end of a line. Its first field would be wrong.
        time.sleep(0.02 + 30 / feed.baud)
        if early := port.read(65_536):
            self._lines.distrust()
            self._read(early)

    def take(self, data: bytes) -> None:
        feed = self._feed
        self._read(data)
        silent_s = time.monotonic() - (self._heard_at or self._opened_at)
        if feed.start and (self._heard_at is None or silent_s > _RESTART_S) and self._start.due():
            self._port.write(wire_bytes(feed.start))
        if feed.poll and self._poll.due():
            self._port.write(wire_bytes(feed.poll))
        if silent_s > feed.max_age_s:
            health = self._connection.health
            noisy = health.noise > self._noise_when_heard
            why = f"; the last line was refused since {health.last_noise}" * noisy
            health.feed_fault = f"no reading for over {feed.max_age_s:g} s{why}"
            if "://" in feed.port and not self._connection.outputs:
                raise DeviceError(health.feed_fault)  # A pulled network cable gives no error.

    def _read(self, data: bytes) -> None:
        if self._second.due():
            self._lines_left = MAX_LINES_PER_S
        for line in self._lines.split(data):
            self._lines_left -= 1
            if line is None:
                self._connection.refuse("it was cut, or has no end; check terminator")
            elif self._lines_left < 0:
                self._connection.refuse(f"over {MAX_LINES_PER_S} lines came in a second")
            else:
                self._parse(line)

    def _parse(self, line: bytes) -> None:
        try:
            values = parse_line(line, self._feed)
            self._connection.put(self._confirmed(values), self._feed.max_age_s)
            self._heard_at, self._noise_when_heard = time.monotonic(), self._connection.health.noise
        except NoiseError as error:
            self._connection.refuse(f"{error}: {line[:40]!r}")

    def _confirmed(self, values: Values) -> Values:
        """With no checksum, a device that repeats its coil's id must say a new one twice."""
        for name in [
            name for name in values if name.lower() == COIL_ID and not self._feed.checksum
        ]:
            repeated, self._coil = values[name] == self._coil, values[name]
            self._repeats_coil |= repeated
            if self._repeats_coil and not repeated:
                del values[name]
        return values
