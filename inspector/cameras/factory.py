"""Opens the source that a station names."""

from inspector.cameras.folder import FolderCamera
from inspector.cameras.simulator import SimulatorCamera
from inspector.cameras.source import Source
from inspector.cameras.video import VideoCamera
from inspector.config.station import FolderSource, SimulatorSource, Station, VideoSource


def open_source(station: Station, first: int = 0, missed_s: float = 0.0) -> Source:
    """Starts at frame `first`. A live source adds the frames that went by in `missed_s`."""
    mm_per_row = station.camera.mm_per_px.along
    rows_per_s = station.line.speed_m_per_min / 60 * 1000 / mm_per_row
    match settings := station.camera.source:
        case SimulatorSource():
            return SimulatorCamera(settings, rows_per_s, mm_per_row, first, missed_s)
        case FolderSource():
            return FolderCamera(settings, rows_per_s, first)
        case VideoSource():
            return VideoCamera(settings, first)
