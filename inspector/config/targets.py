"""Makes a station from what a user names: a station file, a folder, a video, or nothing at all."""

import hashlib
import re
from pathlib import Path

from platformdirs import user_state_path

from inspector.config.cameras import Camera, FolderSource, VideoSource
from inspector.config.loading import check_settings, read_yaml
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.resources import RESOURCES

_TRIAL_FPS = 4  # This is slow enough to watch.


def load_station(path: Path) -> Station:
    if re.match(r"\w{2,}:[/\\]", str(path)):  # The message must not repeat a URL's password.
        raise InspectorError("give a station file; a camera's URL goes in it, under source.url")
    return check_settings(read_yaml(path), Station, path)


def trial_station(media: Path | None) -> Station:
    """Returns a station with default settings for a folder, a video or else the simulated line."""
    home = user_state_path("inspector", appauthor=False)
    if media is None:
        station = load_station(RESOURCES / "stations" / "simulated.yaml")
        return station.model_copy(update={"data_dir": home / "simulated"})
    media = media.resolve()
    source = (
        FolderSource(kind="folder", path=media, fps=_TRIAL_FPS)
        if media.is_dir()
        else VideoSource(kind="video", path=media)
    )
    return Station(
        name=media.name[:100] or str(media),
        data_dir=home / hashlib.sha256(bytes(media)).hexdigest()[:12],
        cameras=[Camera(source=source)],
    )
