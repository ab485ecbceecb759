"""The base of the tabs at the side of the Cameras page."""

from PySide6.QtWidgets import QWidget

from inspector.config.cameras import Camera
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.image_view import ImageView, Tool
from inspector.ui.cameras.settings import CameraSettings


class CameraTab(QWidget):
    """Sets up one part of the chosen camera. `index` is that camera's place in the engine."""

    tool: Tool | None = None

    def __init__(self, settings: CameraSettings, view: ImageView) -> None:
        super().__init__()
        self.settings = settings
        self.view = view
        self.index = 0
        self.camera = settings.station.cameras[0]

    def begin(self, index: int, camera: Camera) -> None:
        """Turns to another camera, and forgets what has not been saved."""
        self.index = index
        self.camera = camera

    def refresh(self, camera: Camera, snapshot: Snapshot) -> None:
        """Shows the camera's saved settings and its latest state."""
        self.camera = camera
