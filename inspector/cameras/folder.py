"""Plays a folder of images as consecutive frames."""

from pathlib import Path

from inspector.cameras.source import CameraError, Pacer
from inspector.config.cameras import FolderSource
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.imaging.depth import FolderDepth, guess_bits
from inspector.imaging.files import (
    UnreadableError,
    decode_grey,
    decode_or_none,
    from_bits,
    list_images,
    read_file,
)

_UNKNOWN_PERIOD_S = 0.05  # This holds until an image has been read.


class FolderCamera:
    """A `Source` for a folder. Without `fps`, each image lasts as long as its strip would."""

    live = False
    ended = False

    def __init__(self, settings: FolderSource, rows_per_s: float, first: int = 0) -> None:
        self._settings = settings
        self._rows_per_s = rows_per_s
        self._files = self._list()
        self._number = first
        self._index = first % len(self._files) if settings.loop else first
        self._pacer = Pacer()
        self._depth = FolderDepth(self._files, decode_or_none)
        self.period_s = 1 / settings.fps if settings.fps else 0.0

    def read(self) -> Frame | None:
        if self._index >= len(self._files):
            if not self._settings.loop:
                self.ended = True
                return None
            self._files = self._list()
            self._index = 0
        path = self._files[self._index]
        name = path.relative_to(self._settings.path).as_posix()
        try:
            file = read_file(path)
            image = decode_grey(file)
            bits = self._settings.bits or self._depth.bits(image)
            # A session keeps the file only if it gives the same image when it is read alone.
            is_exact = image.itemsize == 1 or bits == guess_bits(image)
            frame = Frame(
                self._number, from_bits(image, bits), name, file=file if is_exact else b""
            )
            if not self._settings.fps:
                self.period_s = len(image) / self._rows_per_s
        except UnreadableError as error:
            if not path.exists():
                self._list()  # One missing file is a gap, but a missing folder is a lost camera.
            frame = Frame(self._number, None, f"{name}: {error}")
        self._number += 1
        self._index += 1
        self._pacer.wait(self.period_s or _UNKNOWN_PERIOD_S)
        return frame

    def close(self) -> None:
        """Does nothing, since no file stays open between frames."""

    def _list(self) -> list[Path]:
        try:
            files = list_images(self._settings.path)
        except InspectorError as error:
            raise CameraError(str(error)) from error
        if not files:
            raise CameraError(f"{self._settings.path}: the folder holds no images")
        return files
