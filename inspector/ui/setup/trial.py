"""Tries settings with `inspector check`, and shows a frame and what the devices answer."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from inspector import own_command
from inspector.domain.errors import InspectorError
from inspector.domain.pixels import Pixels
from inspector.imaging.files import read_image
from inspector.jobs.messages import Failure, Message, PartChecked, StationChecked
from inspector.ui.client.jobs import Job
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import column
from inspector.ui.teach.frame_view import FrameView
from inspector.vision.scene import read_scene


class _Sample(NamedTuple):
    image: Pixels | None = None
    strip_px: float | None = None  # It is None unless both edges are in view.


class TrialPanel(QWidget):
    ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.frame = FrameView()
        self.answers = QPlainTextEdit(readOnly=True)
        self.answers.setPlaceholderText(
            "Try it shows a picture, and what the camera and the feed answer."
        )
        self.setLayout(column((self.frame, 1), (self.answers, 1)))
        # A check that has just been killed may still hold the image file open.
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._image_file = Path(self._scratch.name, "frame.png")
        self._draft: Path | None = None
        self._strip_px: float | None = None
        self._printed: list[str] = []
        self._loading = Task(self)
        self._job = Job(self)
        self._job.reported.connect(self._show_message)
        self._job.printed.connect(self._keep_text)
        self._job.ended.connect(self._load_sample)

    def start(self, draft: Path) -> None:
        """Tries a draft of a station file, and removes the draft afterwards."""
        self._draft = draft
        self._printed = []
        self.answers.setPlainText("Trying…")
        self._image_file.unlink(missing_ok=True)
        self._job.start(own_command("check", draft, "--picture", self._image_file))

    def clean_up(self) -> None:
        self._job.cancel()
        self._remove_draft()
        self._scratch.cleanup()

    def strip_px(self) -> float:
        """Returns the width of the strip in the last frame that was tried."""
        if not self._strip_px:
            raise InspectorError("Press Try it first, with both edges of the strip in view.")
        return self._strip_px

    def _keep_text(self, line: str) -> None:
        self._printed.append(line)

    def _show_message(self, message: Message) -> None:
        if isinstance(message, PartChecked):
            # The remedy names a key of the station file, which is a labelled field here.
            text = message.text.replace("set server_certificate to", "give as its certificate")
            self._say(f"{message.state} {message.subject}: {text}")
        elif isinstance(message, StationChecked):
            self._say(message.summary)
        elif isinstance(message, Failure):
            self._say(message.reason)

    def _say(self, text: str) -> None:
        self.answers.appendPlainText(text.replace(f"{self._draft}: ", ""))

    def _load_sample(self) -> None:
        if self._job.result is None:
            # After a crash, only the printed text tells what went wrong.
            for line in self._printed:
                self._say(line)
        self._remove_draft()
        self._loading.start(partial(_read_sample, self._image_file), self._show_sample)

    def _show_sample(self, sample: _Sample) -> None:
        self.frame.show_frame(sample.image)
        self._strip_px = sample.strip_px
        self.ended.emit()

    def _remove_draft(self) -> None:
        if self._draft:
            with suppress(OSError):
                self._draft.unlink()


def _read_sample(file: Path) -> _Sample:
    try:
        image = read_image(file)
    except InspectorError:  # No camera gave a frame, and the answers say why.
        return _Sample()
    left, right = read_scene(image).strip.columns
    has_edges = left > 0 and right < image.shape[1]
    return _Sample(image, right - left if has_edges else None)
