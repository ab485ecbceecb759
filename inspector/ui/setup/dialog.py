"""Sets a station up in four steps, tries each, and writes its file."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtWidgets import QCheckBox, QDialog, QFormLayout, QLineEdit, QTabWidget, QWidget

from inspector.config.cameras import FileSource
from inspector.config.loading import check_settings, read_yaml
from inspector.config.secrets import hash_pin
from inspector.config.station import Station
from inspector.domain.errors import InspectorError
from inspector.host.autostart import set_autostart, starts_by_itself
from inspector.jobs.messages import ModelDescribed
from inspector.jobs.run import result_of
from inspector.plant.factory import certificates_folder
from inspector.sessions.model_choice import ModelChoice
from inspector.ui.common.widgets import Button, Paragraph, Part, Text, column, reporting, row
from inspector.ui.dialogs.waiting import read_in_thread, run_in_thread
from inspector.ui.setup.forms import (
    LineKindForm,
    ScaleForm,
    TypeList,
    Values,
    camera_form,
    feed_form,
)
from inspector.ui.setup.saving import draft_of, save_and_start, write_draft
from inspector.ui.setup.trial import TrialPanel


class SetupDialog(QDialog):
    """It edits the first camera and the first feed. It stays open until `start` has succeeded."""

    def __init__(self, parent: QWidget, file: Path | None, start: Callable[[Path], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Station settings" if file else "Set up a station")
        self.resize(1040, 600)
        self.file = file
        self._start = start
        self._fixed_target = file
        self._given: Values = read_yaml(file) if file else {}
        self._model_of_types: str | None = None
        camera = self._given.get("cameras", [{}])[0]
        self._given_source_kind = camera.get("source", {}).get("kind")
        feeds = self._given.get("feeds") or [{}]
        self.trial = TrialPanel()
        self.trial.ended.connect(self._end_trial)
        self.name = QLineEdit(str(self._given.get("name", "Line 1")), maxLength=100)
        self.camera = camera_form(camera.get("source", {}))
        self.scale = ScaleForm(camera, self._given.get("line", {}), self.trial.strip_px)
        self.line_kind = LineKindForm(self._given.get("line", {}))
        self.feed = feed_form(feeds[0])
        self.types = TypeList()
        self.pin = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.pin.setPlaceholderText("Unchanged" if self._given.get("engineer_pin") else "None")
        self.autostart = QCheckBox("Open this station when the PC starts")
        self.autostart.setChecked(bool(file and starts_by_itself(file)))
        folder = file.parent if file else user_documents_path() / "Inspector"
        self.folder = QLineEdit(str(folder), readOnly=bool(file))
        self.try_it = Button("Try it", self._start_trial)
        self.onward = Button("Next", self._onward, role="primary")
        self._lay_out()

    def values(self) -> Values:
        """Returns the content of the station file, with the keys that the dialog does not show."""
        given = self._given
        first_camera, *other_cameras = given.get("cameras", [{}])
        scale = {"across": self.scale.across.value(), "along": self.scale.along.value()}
        first_camera = first_camera | {"source": self.camera.values, "mm_per_px": scale}
        if self.camera.values["kind"] != self._given_source_kind:
            first_camera.pop("controls", None)  # They are in the units of the earlier camera.
        feeds = given.get("feeds", [])[1:]
        if self.feed.values["kind"]:
            feeds.insert(0, self.feed.values)
        line = given.get("line", {}) | {"speed_m_per_min": self.scale.speed.value()}
        values = given | {
            "name": self.name.text().strip(),
            "line": self.line_kind.applied_to(line),
            "cameras": [first_camera, *other_cameras],
            "feeds": feeds,
        }
        if self.types.count():
            values["alarms"] = given.get("alarms", {}) | {"critical_types": self.types.checked}
        if self.pin.text():
            values["engineer_pin"] = hash_pin(self.pin.text())
        return values

    def done(self, result: int) -> None:
        self.trial.clean_up()
        with suppress(OSError):
            draft_of(self._target).unlink()
        super().done(result)

    def _lay_out(self) -> None:
        self.tabs = QTabWidget()
        self.tabs.tabBar().setDrawBase(False)
        for name, parts in self._steps().items():
            page = QWidget()
            page.setLayout(column(*parts, spacing=10))
            self.tabs.addTab(page, name)
        self.tabs.currentChanged.connect(self._show_step)
        buttons = row(Button("Cancel", self.reject), 1, self.try_it, self.onward)
        left = column((self.tabs, 1), buttons)
        layout = row((left, 1), (self.trial, 1), spacing=16)
        layout.setContentsMargins(14, 10, 14, 14)
        self.setLayout(layout)

    def _steps(self) -> dict[str, tuple[Part, ...]]:
        station_form = QFormLayout()
        station_form.addRow(Text("Station name"), self.name)
        station_form.addRow(Text("Keep it in"), self.folder)
        pin_form = QFormLayout()
        pin_form.addRow(Text("Engineer's PIN"), self.pin)
        return {
            "1  Pictures": (
                station_form,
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
                self.line_kind,
                pin_form,
                Paragraph(
                    "A PIN guards these settings, the model, and the shelving of critical alarms."
                ),
                self.autostart,
            ),
        }

    @property
    def _target(self) -> Path:
        """Returns where the station file is to be saved."""
        if self._fixed_target:
            return self._fixed_target
        folder_name = re.sub(r"[^\w -]+", "", self.name.text()).strip() or "Station"
        return Path(self.folder.text()).expanduser() / folder_name / "station.yaml"

    @property
    def _is_last_step(self) -> bool:
        return self.tabs.currentIndex() == self.tabs.count() - 1

    def _station(self) -> Station:
        """Returns the settings, or raises an error that says what to correct."""
        self.camera.require_filled()
        self.feed.require_filled()
        try:
            return check_settings(self.values(), Station, self._target)
        except InspectorError as error:
            raise InspectorError(str(error).replace(f"{self._target}: ", "")) from error

    def _check(self) -> None:
        source = self._station().cameras[0].source
        if not isinstance(source, FileSource):
            return
        # The path may lie on a network drive that does not answer.
        if not read_in_thread(self, f"Looking for {source.path}", source.path.exists):
            raise InspectorError(f"{source.path} is not there.")

    def _show_step(self) -> None:
        if not self._is_last_step:
            self.onward.setText("Next")
            return
        self.onward.setText("Save and restart" if self.file else "Save and start")
        with reporting(self):
            self._check()
            self._offer_types(self._station())

    def _offer_types(self, station: Station) -> None:
        model = ModelChoice(station).current()
        if model == self._model_of_types:
            return
        # Another process reads the model, because the window never loads ONNX Runtime.
        describe = partial(result_of, ModelDescribed, "model", model)
        described = run_in_thread(self, "The model is being read.", describe)
        self.types.offer(described.type_names, station.alarms.critical_types)
        self._model_of_types = model

    def _onward(self) -> None:
        self._check()
        if not self._is_last_step:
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

    def _start_trial(self) -> None:
        self._check()
        draft = write_draft(self.values(), self._target)
        self.try_it.setEnabled(False)
        self.trial.start(draft)

    def _end_trial(self) -> None:
        self.try_it.setEnabled(True)
        with suppress(InspectorError):
            # A PLC may now be told to trust the certificate there, so the station must not move.
            if certificates_folder(self._station()).is_dir():
                self._fixed_target = self._target
                self.folder.setReadOnly(True)
