"""The link's messages for the camera set-up page. The engine makes them only when it is asked."""

from dataclasses import dataclass

from inspector.domain.controls import Control
from inspector.domain.pixels import Span


@dataclass(frozen=True)
class SnapshotRequest:
    """Asks for a camera's latest image, unless that is still the one with `known_serial`."""

    camera: int
    known_serial: int = 0


@dataclass(frozen=True)
class Snapshot:
    """Holds a camera's latest image at full resolution, and its controls.

    `serial` counts the camera's images, and is 0 until one has come. `data` is None if the asker
    has that image already. `controls` is None while they are not known.
    """

    serial: int = 0
    rows: int = 0
    columns: int = 0
    data: memoryview | None = None
    age_s: float = 0.0
    fault: str = ""  # Why the camera gives no images now.
    controls: tuple[Control, ...] | None = None
    dirty_columns: tuple[Span, ...] = ()
