"""The station and the frames that `inspector bench` measures with."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inspector.config.cameras import FolderSource
from inspector.config.loading import check_settings
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.imaging.files import (
    IMAGE_SUFFIXES,
    UnreadableError,
    decode_image,
    list_images,
    read_file,
)
from inspector.sessions.model_choice import ModelChoice
from inspector.simulation.line import SimulatedLine

DECODED_FRAMES = 8  # Of the frames from files, only the first keep their images.
_MAX_PIXELS = 80_000_000
_MAX_FILES = 300


@dataclass(frozen=True)
class Workload:
    """Frames in memory. Those from files are decoded again each time, as a folder's are."""

    station: Station
    frames: list[Frame]
    description: str

    @classmethod
    def of(
        cls,
        target: Path | None,
        width_px: int,
        defect_rate: float,
        cameras: int | None,
        changes: Mapping[str, str | None],
    ) -> "Workload":
        """Makes the workload for a station file, a folder, or neither. It opens no device."""
        if target and target.suffix.lower() in IMAGE_SUFFIXES:
            raise InspectorError(f"{target}: give a folder of images, and not one image")
        if cameras is not None and cameras < 1:
            raise InspectorError("--cameras: give 1 or more")
        given = load_station(target) if target and not target.is_dir() else None
        folder = _folder_of(given) if given else target
        frames = _from_files(folder) if folder else _simulated(width_px, defect_rate)
        settings: dict[str, object] = {}
        scale = {}
        if given:
            settings = given.model_dump(include={"device", "recording", "grades"})
            settings["model"] = ModelChoice(given).current()
            scale = given.cameras[0].mm_per_px.model_dump()
        count = cameras or (len(given.cameras) if given else 1)
        settings["cameras"] = [
            {
                "name": str(place),
                "source": {"kind": "folder", "path": "."},
                "mm_per_px": scale,
                "offset_mm": {"across": place},
            }
            for place in range(count)
        ]
        settings |= {"name": "Bench", "alarms": {"critical_types": []}}
        settings |= {key: value for key, value in changes.items() if value}
        what = (
            f"images in {folder}"
            if folder
            else f"SIMULATED strip, {defect_rate:g}× the usual defects"
        )
        return cls(check_settings(settings, Station, Path("bench")), frames, what)


def _folder_of(station: Station) -> Path | None:
    source = station.cameras[0].source
    return source.path if isinstance(source, FolderSource) else None


def _from_files(folder: Path) -> list[Frame]:
    paths = list_images(folder)
    frames: list[Frame] = []
    pixels = 0
    for path in paths[:: 1 + len(paths) // _MAX_FILES]:
        try:
            file = read_file(path)
            image = decode_image(file)
        except UnreadableError:
            continue
        if len(frames) >= DECODED_FRAMES:
            image = np.broadcast_to(
                0, image.shape
            )  # Only its shape is needed. It is decoded again.
        frames.append(Frame(0, image, file=file))
        pixels += image.size
        if pixels > 2 * _MAX_PIXELS:
            break
    if len(frames) < 2:
        raise InspectorError(f"{folder}: at least two readable images are needed")
    return frames


def _simulated(width_px: int, defect_rate: float) -> list[Frame]:
    if not (512 <= width_px <= 16_384 and 0 <= defect_rate <= 1000):
        raise InspectorError("give a --width from 512 to 16384, and a --defect-rate from 0 to 1000")
    line = SimulatedLine(2, width_px, defect_rate=defect_rate)
    return [
        Frame(0, line.image(number)) for number in range(max(_MAX_PIXELS // 512 // width_px, 40))
    ]
