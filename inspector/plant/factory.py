"""Connects to each device that a station names, once, however many feeds and outputs share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import assert_never

from inspector.config.plant import Feed, OpcUaEndpoint, Output, SerialPort
from inspector.config.station import Station
from inspector.plant.connection import Connection, Driver, Level, Sink


def certificates_folder(station: Station) -> Path:
    return station.data_dir / "certificates"


@contextmanager
def connected(station: Station, sink: Sink, level: Level | None) -> Iterator[list[Connection]]:
    """Starts a connection to each device, and closes them all at the end of the block."""
    outputs = station.outputs if station.drives_outputs else []
    # The station file's checks ensure that all parts with one address have the same settings.
    devices = {part.address: part for part in (*station.feeds, *outputs)}
    connections = [
        Connection(
            feeds=[feed for feed in station.feeds if feed.address == address],
            outputs=[output for output in outputs if output.address == address],
            driver=_driver_for(settings, station),
            sink=sink,
            level=level,
        )
        for address, settings in devices.items()
    ]
    try:
        yield connections
        for connection in connections:
            connection.is_orderly_stop = True
    finally:
        for connection in connections:
            connection.closing.set()
        for connection in connections:
            connection.close()


def _driver_for(settings: Feed | Output, station: Station) -> Driver:
    """Returns the driver for a kind of device. mypy reports a kind that has no case here."""
    match settings:
        case SerialPort():
            return _serve_serial
        case OpcUaEndpoint():
            return partial(_serve_opcua, certificates_folder(station))
        case _:
            assert_never(settings)


# Each library loads on its device's own thread, so that inspection does not wait for it.
def _serve_serial(connection: Connection) -> None:
    from inspector.plant.serial_device import serve_serial

    serve_serial(connection)


def _serve_opcua(certificates: Path, connection: Connection) -> None:
    from inspector.plant.opcua_device import serve_opcua

    serve_opcua(certificates, connection)
