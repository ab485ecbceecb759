"""Connects to each device that a station names, once, however many feeds and outputs share it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from inspector.config.station import Station
from inspector.plant.connection import Connection, Level, Sink


def certificates_folder(station: Station) -> Path:
    return station.data_dir / "certificates"


@contextmanager
def connected(station: Station, sink: Sink, level: Level | None) -> Iterator[list[Connection]]:
    outputs = station.outputs if station.drives_outputs else []
    kinds = {part.address: part.kind for part in (*station.feeds, *outputs)}
    connections = [
        Connection(
            [feed for feed in station.feeds if feed.address == address],
            [output for output in outputs if output.address == address],
            _serial if kind == "serial" else partial(_opcua, certificates_folder(station)),
            sink,
            level,
        )
        for address, kind in kinds.items()
    ]
    try:
        yield connections
        for connection in connections:
            connection.orderly = True
    finally:
        for connection in connections:
            connection.closing.set()
        for connection in connections:
            connection.close()


# Each library loads on its device's own thread, so that inspection does not wait for it.
def _serial(connection: Connection) -> None:
    from inspector.plant.serial_device import serve_serial

    serve_serial(connection)


def _opcua(certificates: Path, connection: Connection) -> None:
    from inspector.plant.opcua_device import serve_opcua

    serve_opcua(certificates, connection)
