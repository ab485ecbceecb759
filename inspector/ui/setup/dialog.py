"""Sets a station up in four steps, tries each, and writes its file."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from inspector import own_command
from inspector.config.cameras import FileSource
from inspector.config.loading import check_settings, read_yaml
from inspector.config.secrets import hash_pin
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.host.autostart import set_autostart, starts_by_itself
from inspector.imaging.files import read_image
from inspector.plant.factory import certificates_folder
from inspector.sessions.model_choice import ModelChoice
from inspector.ui.client.jobs import JobProcess
from inspector.ui.common.widgets import Button, Paragraph, Part, Text, column, reporting, row
from inspector.ui.dialogs.waiting import run_in_thread
from inspector.ui.setup.forms import ScaleForm, TypeList, Values, camera_form, feed_form
from inspector.ui.setup.saving import draft_of, save_and_start, write_draft
from inspector.ui.teach.frame_view import FrameView
from inspector.vision.edges import find_strip


class SetupDialog(QDialog):
    """It edits the first camera and the first feed. It stays open until `start` has succeeded."""

    def __init__(self, parent: QWidget, file: Path | None, start: Callable[[Path], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Station settings" if file else "Set up a station")
        self.resize(1040, 600)
        self.file, self._start = file, start
        self._identified: Path | None = None
        self._given: Values = read_yaml(file) if file else {}
        self._scratch = tempfile.TemporaryDirectory()
        self._strip_px, self._types_of = 0.0, ""
        camera = self._given.get("cameras", [{}])[0]
        self.name = QLineEdit(str(self._given.get("name", "Line 1")), maxLength=100)
        self.camera = camera_form(camera.get("source", {}))
        self.scale = ScaleForm(camera, self._given.get("line", {}), self._seen_strip_px)
        self.feed, self.types = feed_form([*self._given.get("feeds", []), {}][0]), TypeList()
        self.pin = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.pin.setPlaceholderText("Unchanged" if self._given.get("engineer_pin") else "None")
        self.autostart = QCheckBox("Open this station when the PC starts")
        self.autostart.setChecked(bool(file and starts_by_itself(file)))
        self.folder = QLineEdit(
            str(file.parent if file else user_documents_path() / "Inspector"), readOnly=bool(file)
        )
        self.picture, self.answers = FrameView(), QPlainTextEdit(readOnly=True)
        self.answers.setPlaceholderText(
            "Try it shows a picture, and what the camera and the feed answer."
        )
        self.process = JobProcess(self)
        self.process.readyRead.connect(self._read)
        self.process.finished.connect(self._tried)
        self.try_it, self.onward = (
            Button("Try it", self._try),
            Button("Next", self._onward, role="primary"),
        )
        self._lay_out()

    def values(self) -> Values:
        given = self._given
        first, *others = given.get("cameras", [{}])
        scale = {"across": self.scale.across.value(), "along": self.scale.along.value()}
        feeds = [feed for feed in [self.feed.values] if feed["kind"]] + given.get("feeds", [])[1:]
        values = given | {
            "name": self.name.text().strip(),
            "line": {"speed_m_per_min": self.scale.speed.value()},
            "cameras": [first | {"source": self.camera.values, "mm_per_px": scale}, *others],
            "feeds": feeds,
        }
        if self.types.count():
            values["alarms"] = given.get("alarms", {}) | {"critical_types": self.types.checked}
        return values | ({"engineer_pin": hash_pin(self.pin.text())} if self.pin.text() else {})

    def done(self, result: int) -> None:
        self.process.abandon()
        with suppress(OSError):
            draft_of(self._target).unlink()
        self._scratch.cleanup()
        super().done(result)

    def _lay_out(self) -> None:
        first, last = QFormLayout(), QFormLayout()
        first.addRow(Text("Station name"), self.name)
        first.addRow(Text("Keep it in"), self.folder)
        last.addRow(Text("Engineer's PIN"), self.pin)
        steps: dict[str, tuple[Part, ...]] = {
            "1  Pictures": (
                first,
                Paragraph("Where do pictures come from? The strip must run down them."),
                self.camera,
                1,
            ),
            "2  Scale": (Paragraph("Every size and position comes from these."), self.scale, 1),
            "3  Feed": (
                Paragraph(
                    "The names line_speed (m/min), line_position (m) and coil_id have "
                    "effects of their own."
                ),
                self.feed,
                1,
            ),
            "4  Alarms": (
                Paragraph("These types are critical: they alarm, and hold their coil."),
                (self.types, 1),
                last,
                Paragraph(
                    "A PIN guards these settings, the model, and the shelving of critical alarms."
                ),
                self.autostart,
            ),
        }
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        for name, parts in steps.items():
            (page := QWidget()).setLayout(column(*parts, spacing=10))
            self.tabs.addTab(page, name)
        self.tabs.currentChanged.connect(self._turned)
        left = column(
            (self.tabs, 1), row(Button("Cancel", self.reject), 1, self.try_it, self.onward)
        )
        self.setLayout(
            layout := row((left, 1), (column((self.picture, 1), (self.answers, 1)), 1), spacing=16)
        )
        layout.setContentsMargins(14, 10, 14, 14)

    @property
    def _target(self) -> Path:
        slug = re.sub(r"[^\w -]+", "", self.name.text()).strip() or "Station"
        return (
            self.file
            or self._identified
            or Path(self.folder.text()).expanduser() / slug / "station.yaml"
        )

    def _checked(self) -> Station:
        self.camera.require_filled()
        self.feed.require_filled()
        try:
            station = check_settings(self.values(), Station, self._target)
        except InspectorError as error:
            raise InspectorError(str(error).replace(f"{self._target}: ", "")) from error
        source = station.cameras[0].source
        if isinstance(source, FileSource) and not source.path.exists():
            raise InspectorError(f"{source.path} is not there.")
        return station

    def _turned(self, index: int) -> None:
        is_last = index == self.tabs.count() - 1
        self.onward.setText(
            "Next" if not is_last else "Save and restart" if self.file else "Save and start"
        )
        with reporting(self):
            if (
                is_last
                and (model := ModelChoice(station := self._checked()).current()) != self._types_of
            ):
                types = run_in_thread(self, "The model is being read.", lambda: _read_types(model))
                self.types.offer(types, list(station.alarms.critical_types))
                self._types_of = model

    def _onward(self) -> None:
        self._checked()
        if self.tabs.currentIndex() < self.tabs.count() - 1:
            self.tabs.setCurrentIndex(self.tabs.currentIndex() + 1)
            return
        target = self._target
        if self.file is None and target.exists():
            raise InspectorError(
                f"{target} is already there. Choose another name, or open it from the Station menu."
            )
        save_and_start(self.values(), target, self._start)
        self.accept()
        if self.autostart.isChecked() != starts_by_itself(target):
            set_autostart(target if self.autostart.isChecked() else None)

    def _try(self) -> None:
        self._checked()
        draft = write_draft(self.values(), self._target)
        self.answers.setPlainText("Trying…")
        self.try_it.setEnabled(False)
        (picture := Path(self._scratch.name, "frame.png")).unlink(missing_ok=True)
        command = own_command("check", draft, "--picture", picture)
        self.process.start(command[0], command[1:])

    def _read(self) -> None:
        lines = self.process.take_text().splitlines()
        for line in (line for line in lines if line and draft_of(self._target).name not in line):
            said = line.replace("set server_certificate to", "give as its certificate")
            self.answers.appendPlainText(" ".join(said.split()))

    def _tried(self) -> None:
        self.try_it.setEnabled(True)
        draft_of(self._target).unlink(missing_ok=True)
        with suppress(InspectorError):
            # A PLC may now be told to trust the certificate there, so the station must not move.
            if certificates_folder(self._checked()).is_dir():
                self._identified = self._target
                self.folder.setReadOnly(True)
        picture = Path(self._scratch.name, "frame.png")
        image = read_image(picture) if picture.is_file() else None
        self.picture.show_frame(image)
        left, right = (0, 0) if image is None else find_strip(image).columns
        has_edges = image is not None and left > 0 and right < image.shape[1]
        self._strip_px = right - left if has_edges else 0

    def _seen_strip_px(self) -> float:
        if not self._strip_px:
            raise InspectorError("Press Try it first, with both edges of the strip in view.")
        return self._strip_px


def _read_types(model: str) -> list[str]:
    """Reads a model's defect types in another process, since the window loads no model."""
    result = subprocess.run(own_command("model", model), capture_output=True, check=False)
    if result.returncode:
        raise InspectorError(result.stderr.decode(errors="replace"))
    return [kind["name"] for kind in json.loads(result.stdout)["types"]]
