"""Serves a serial port, or any of pyserial's URLs, for as long as it stays open."""

import errno
import os
import time
from contextlib import closing

import serial

from inspector.config.plant import SerialFeed, SerialOutput, SerialPort, wire_bytes
from inspector.config.secrets import without_login
from inspector.plant.connection import Connection, DeviceError
from inspector.plant.serial_reader import SerialReader

_MAX_READ_BYTES = 65_536
_READ_TIMEOUT_S = 0.02
_READ_TIMEOUT_WITH_OUTPUTS_S = 0.005  # An output waits for at most one read.
_WRITE_TIMEOUT_S = 1.0
_SETTLE_S = 0.02
_SETTLE_BITS = 30  # These are about three characters.


def serve_serial(connection: Connection) -> None:
    outputs = [output for output in connection.outputs if isinstance(output, SerialOutput)]
    feed = next((feed for feed in connection.feeds if isinstance(feed, SerialFeed)), None)
    try:
        with closing(_open(feed or outputs[0], outputs)) as port:
            reader = _start_reading(feed, port, connection) if feed else None
            connection.opened()
            while not connection.closing.is_set():
                _write(port, connection)
                data = port.read(_MAX_READ_BYTES)
                if reader:
                    reader.take(data)
            _write(port, connection)
            _write(port, connection, release=True)
    except OSError as error:  # This includes pyserial's own errors.
        raise DeviceError(_explained(error)) from error


def _explained(error: OSError) -> str:
    if error.errno == errno.ENOENT:
        return "there is no such port: is it plugged in?"
    if error.errno in (errno.EAGAIN, errno.EBUSY):
        return "another program has the port"
    if "disconnected" in str(error):
        return "it has been unplugged"
    return os.strerror(error.errno) if error.errno else without_login(str(error))


def _open(settings: SerialPort, outputs: list[SerialOutput]) -> serial.SerialBase:
    bits, parity, stop_bits = tuple(settings.framing.upper())
    port = serial.serial_for_url(
        settings.port,
        do_not_open=True,
        baudrate=settings.baud,
        bytesize=int(bits),
        parity=parity,
        stopbits=int(stop_bits),
        timeout=_READ_TIMEOUT_WITH_OUTPUTS_S if outputs else _READ_TIMEOUT_S,
        write_timeout=None if settings.port.startswith("rfc2217:") else _WRITE_TIMEOUT_S,
        exclusive=True,
    )
    for output in outputs:
        if output.pin:
            setattr(port, output.pin, output.invert)  # Otherwise opening would turn it on.
    port.open()
    return port


def _write(port: serial.SerialBase, connection: Connection, *, release: bool = False) -> None:
    for output, high in connection.changes(release=release):
        assert isinstance(output, SerialOutput)
        if output.pin:
            setattr(port, output.pin, high)
            continue
        text = output.send_on if high else output.send_off
        if text:
            port.write(wire_bytes(text))


def _start_reading(
    feed: SerialFeed, port: serial.SerialBase, connection: Connection
) -> SerialReader:
    # Bytes that come at once are the end of a telegram that began before the port was open.
    time.sleep(_SETTLE_S + _SETTLE_BITS / feed.baud)
    early = port.read(_MAX_READ_BYTES)
    connection.start_feed()
    return SerialReader(feed, port.write, connection, time.monotonic, early)
