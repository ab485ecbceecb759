"""Plays a video file as consecutive frames."""

from pathlib import Path

import cv2

from inspector.cameras.source import CameraError, Pacer
from inspector.config.cameras import VideoSource
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels
from inspector.imaging.files import UnreadableError

VIDEO_SUFFIXES = frozenset({".avi", ".mp4", ".mkv", ".mov", ".m4v", ".webm", ".wmv", ".mpg"})
_DEFAULT_FPS = 25.0
_MIN_READ_SHARE = 0.98  # Some containers give only an estimate of their frame count.


class VideoFile:
    """Reads a video's images in grey. It raises `UnreadableError` if the file cannot be opened."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UnreadableError("No such file")
        # An absolute path cannot be taken for a URL.
        self._capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise UnreadableError("not a video, or damaged")
        self.fps = self._capture.get(cv2.CAP_PROP_FPS) or _DEFAULT_FPS
        self.frames = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        self._index = 0

    @property
    def frames_left(self) -> int:
        return self.frames - self._index

    @property
    def frames_read(self) -> int:
        return self._index

    def seek(self, index: int) -> None:
        self._capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        self._index = index

    def read(self) -> Pixels | None:
        """Returns the next image, or None at the end. It raises if the video breaks off early."""
        decoded, image = self._capture.read()
        if decoded:
            self._index += 1
            return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        if self._index < max(_MIN_READ_SHARE * self.frames - 1, 1):
            raise UnreadableError(f"it breaks off after {self._index} of {self.frames} frames")
        return None

    def close(self) -> None:
        self._capture.release()


class VideoCamera:
    """A `Source` for a video. If the video breaks off, the missing frames count as lost."""

    live = False
    ended = False

    def __init__(self, settings: VideoSource, first: int = 0) -> None:
        self._settings = settings
        self._video = self._open()
        self._number = first
        self._broken = False
        self._pacer = Pacer()
        self.period_s = 1 / (settings.fps or self._video.fps)
        if first and settings.loop:
            self._video.seek(first % max(self._video.frames, 1))
        elif first:
            self._video.seek(first)

    def read(self) -> Frame | None:
        name = self._settings.path.name
        try:
            image = None if self._broken else self._video.read()
            if image is None:
                if not self._settings.loop:
                    self.ended = True
                    return None
                self._video.close()
                self._broken = True  # It stays so if opening fails.
                self._video = self._open()
                self._broken = False
                image = self._video.read()
            frame = Frame(self._number, image, f"{name}, frame {self._video.frames_read}")
        except UnreadableError as error:
            self._broken = True
            self._number += max(self._video.frames_left - 1, 0)
            frame = Frame(self._number, None, f"{name}: {error}")
        self._number += 1
        self._pacer.wait(self.period_s)
        return frame

    def close(self) -> None:
        self._video.close()

    def _open(self) -> VideoFile:
        try:
            return VideoFile(self._settings.path)
        except UnreadableError as error:
            raise CameraError(f"{self._settings.path}: {error}") from error
