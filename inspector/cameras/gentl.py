"""Reads GenICam cameras of any maker, through harvesters and the maker's GenTL producer."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import cv2
from genicam import genapi
from harvesters.core import Harvester, ImageAcquirer

from inspector.cameras.device import DRIVER_BUFFERS, WAIT_S, Grab
from inspector.cameras.features import choose, set_features
from inspector.cameras.genicam_controls import GenicamControls
from inspector.cameras.source import CameraError
from inspector.config.cameras import GenicamSource
from inspector.imaging.files import from_bits

_SEARCH_TIMEOUT_MS = 500
_opening = threading.Lock()
_searches_due: set[Path] = set()  # These producers wait for their cameras to close.


@cache
def _harvester(producer: Path) -> Harvester:
    """Loads a producer, which a process can do only once."""
    if not producer.is_file():
        raise CameraError(f"producer: no file {producer}")
    harvester = Harvester()
    harvester.add_file(str(producer), check_validity=True)
    return harvester


class GentlGrabber:
    def __init__(self, settings: GenicamSource) -> None:
        self._producer = settings.producer
        with _opening:
            self.acquirer = _acquirer(settings)
        try:
            nodes = self.acquirer.remote_device.node_map
            set_features(settings.features, nodes.get_node, "from_string")
            self.acquirer.num_buffers = DRIVER_BUFFERS
            self.acquirer.start()
        except Exception:
            self.close()
            raise

    @property
    def controls(self) -> GenicamControls:
        return GenicamControls(self._find_feature, self._paused)

    def grab(self) -> Grab | None:
        if self._producer in _searches_due:
            raise CameraError("it is closed while its producer searches for another camera")
        buffer = self.acquirer.try_fetch(timeout=WAIT_S)
        if buffer is None:
            return None  # A damaged frame gives None too, and shows in the next one's number.
        with buffer:
            part = buffer.payload.components[0]
            pixels = part.data.reshape(part.height, part.width, -1)
            pixel_format = re.match(r"(Mono|RGBa?|BGRa?)(\d+)", part.data_format)
            if not pixel_format:
                raise CameraError(f"features.PixelFormat: use a Mono one, not {part.data_format}")
            colours, bits = pixel_format.groups()
            image = from_bits(pixels, int(bits))
            if colours != "Mono":
                order = cv2.COLOR_RGB2GRAY if colours.startswith("RGB") else cv2.COLOR_BGR2GRAY
                image = cv2.cvtColor(image, order)
            return Grab(image.reshape(part.height, part.width), buffer.module.frame_id)

    def close(self) -> None:
        self.acquirer.destroy()

    def _find_feature(self, name: str) -> "GenapiFeature | None":
        return GenapiFeature.find(self.acquirer.remote_device.node_map, name)

    @contextmanager
    def _paused(self) -> Iterator[None]:
        self.acquirer.stop()
        try:
            yield
        finally:
            self.acquirer.start()


class GenapiFeature:
    """A `Feature` in the words of the GenICam reference library."""

    def __init__(self, node: Any) -> None:
        self._node = node

    @classmethod
    def find(cls, node_map: Any, name: str) -> "GenapiFeature | None":
        if node_map.has_node(name) and genapi.is_readable(node_map.get_node(name)):
            return cls(node_map.get_node(name))
        return None

    @property
    def is_writable(self) -> bool:
        return bool(genapi.is_writable(self._node))

    @property
    def value(self) -> Any:
        return self._node.value

    @property
    def limits(self) -> tuple[float, float]:
        return self._node.min, self._node.max

    @property
    def step(self) -> int | None:
        return self._node.inc if isinstance(self.value, int) else None

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self._node.symbolics)

    def write(self, text: str) -> None:
        self._node.from_string(text)


def _acquirer(settings: GenicamSource) -> ImageAcquirer:
    """Opens the camera. A search destroys the producer's open cameras, so they must close first."""
    harvester = _harvester(settings.producer)
    if not any(acquirer.is_valid() for acquirer in harvester.image_acquirers):
        harvester.update()
        _searches_due.discard(settings.producer)
    if settings.producer in _searches_due:
        raise CameraError("its producer is about to search for cameras")
    found = {info.serial_number: index for index, info in enumerate(harvester.device_info_list)}
    if settings.serial not in found and _is_back(harvester, settings.serial):
        _searches_due.add(settings.producer)
    return harvester.create(choose(found, settings.serial))


def _is_back(harvester: Harvester, serial: str | None) -> bool:
    """Says whether the camera is there now, without disturbing the cameras that are open."""
    interfaces = {info.parent.id_: info.parent for info in harvester.device_info_list}
    for interface in interfaces.values():
        interface.update_device_info_list(_SEARCH_TIMEOUT_MS)
        if any(info.serial_number == serial for info in interface.device_info_list):
            return True
    return False
