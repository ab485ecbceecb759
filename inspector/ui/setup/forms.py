"""The parts of the set-up dialog. Each shows some keys of a station file, and keeps the rest."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)
from serial.tools.list_ports import comports

from inspector.config.line import WeldSettings
from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.ui.common.number import Number
from inspector.ui.common.task import Task
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, column, row
from inspector.ui.dialogs.files import pick_file, pick_folder

Values = dict[str, Any]
# Each label has its `kind`, and then the keys that it shows.
_SOURCES = {
    "A folder of images": ("folder", "path"),
    "A video": ("video", "path"),
    "A Basler camera": ("pylon", "transport", "serial"),
    "A GenICam camera": ("genicam", "producer", "serial"),
    "A network camera (RTSP)": ("rtsp", "url"),
    "A USB camera": ("usb", "device"),
    "The simulated line": ("simulator",),
}
_FEEDS = {
    "None": ("",),
    "Serial": ("serial", "port", "baud", "format", "fields"),
    "OPC UA": ("opcua", "url", "security", "server_certificate", "user", "password", "tags"),
}
_PATH_KEYS = ("path", "producer", "server_certificate")
_REQUIRED_KEYS = {"path", "producer", "url", "port"}
_MAX_PORT_EXAMPLES = 3


class _Device(QWidget):
    """Offers a choice of kinds of device, and shows the fields of the chosen kind."""

    def __init__(
        self,
        kinds: Mapping[str, tuple[str, ...]],
        fields: dict[str, tuple[str, QWidget]],
        given: Values,
    ) -> None:
        super().__init__()
        self.fields = {key: field for key, (_, field) in fields.items()}
        self.kind = Choice(kinds, self._show_fields)
        keys_of_kind = {keys[0]: keys for keys in kinds.values()}
        self.kind.choose(keys_of_kind.get(given.get("kind", "")))
        self._given = given
        self._rows: dict[str, int] = {}
        self._labels = {key: label for key, (label, _) in fields.items()}
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 0, 0, 0)
        self.form.addRow(Text("Kind"), self.kind)
        for key, (label, field) in fields.items():
            self._rows[key] = self.form.rowCount()
            if key in _PATH_KEYS:
                browse = Button("Browse…", partial(self._browse, key))
                self.form.addRow(Text(label), row((field, 1), browse))
            else:
                self.form.addRow(Text(label), field)
            if key in given:
                _show(field, given[key])
        self._show_fields()

    @property
    def values(self) -> Values:
        kind, *keys = self.kind.value
        values = {"kind": kind}
        for key in keys:
            value = _read(self.fields[key], self._given.get(key))
            if value not in ("", {}):
                values[key] = value
        if self._given.get("kind") == kind:
            values |= {key: value for key, value in self._given.items() if key not in keys}
        return values

    def require_filled(self) -> None:
        needed = _REQUIRED_KEYS.intersection(self.kind.value[1:])
        if empty := needed.difference(self.values):
            raise InspectorError(f"Fill in '{self._labels[empty.pop()]}'.")

    def _show_fields(self) -> None:
        for key, place in self._rows.items():
            self.form.setRowVisible(place, key in self.kind.value)

    def _browse(self, key: str) -> None:
        is_folder = key == "path" and self.kind.value[0] == "folder"
        pick = pick_folder if is_folder else pick_file
        if chosen := pick(self, self._labels[key]):
            _show(self.fields[key], str(chosen))


def _show(field: QWidget, value: Any) -> None:
    if isinstance(field, Choice):
        field.choose(value)
    elif isinstance(field, QPlainTextEdit):
        lines = [f"{name} = {_place_of(setting)}" for name, setting in value.items()]
        field.setPlainText("\n".join(lines))
    elif isinstance(field, QLineEdit):
        field.setText(str(value))


def _place_of(setting: Any) -> Any:
    """Returns a reading's node or field, whether or not its setting also has a scale."""
    if isinstance(setting, dict):
        return setting.get("node") or setting.get("field")
    return setting


def _read(field: QWidget, before: Any) -> Any:
    if isinstance(field, Choice):
        return field.value
    if isinstance(field, QLineEdit):
        return _read_line(field)
    assert isinstance(field, QPlainTextEdit)
    return _read_readings(field.toPlainText(), before or {})


def _read_line(field: QLineEdit) -> str | int:
    text = field.text()
    if field.echoMode() != QLineEdit.EchoMode.Password:
        text = text.strip().strip('"')  # Windows puts quotes around a copied path.
    is_whole_number = text.isdecimal() and str(int(text)) == text
    return int(text) if is_whole_number else text


def _read_readings(text: str, before: Values) -> Values:
    """Reads lines of NAME = PLACE. A reading keeps the scale and offset that it had before."""
    readings: Values = {}
    for line in filter(str.strip, text.splitlines()):
        name, equals, place = (part.strip() for part in line.partition("="))
        if not (name and equals and place):
            raise InspectorError(f"Write '{line}' as NAME = WHERE IT IS.")
        setting = before.get(name)
        if isinstance(setting, dict):
            key = "node" if "node" in setting else "field"
            readings[name] = {**setting, key: place}
        else:
            readings[name] = place
    return readings


def camera_form(given: Values) -> _Device:
    transports = {"GigE": "gige", "USB3": "usb", "CoaXPress": "cxp", "Emulator": "emulator"}
    fields: dict[str, tuple[str, QWidget]] = {
        "path": ("Where", QLineEdit()),
        "transport": ("Connected by", Choice(transports)),
        "producer": ("The maker's .cti file", QLineEdit()),
        "serial": ("Serial number", QLineEdit(placeholderText="Not needed if there is only one")),
        "url": ("Address", QLineEdit(placeholderText="rtsp://user:password@host/stream")),
        "device": ("Number", QLineEdit("0")),
    }
    return _Device(_SOURCES, fields, given)


def feed_form(given: Values) -> _Device:
    port = QLineEdit()
    # Windows can take seconds to list its ports.
    Task(port).start(_port_examples, port.setPlaceholderText)
    formats = {"name=value pairs": "key_value", "JSON lines": "json", "Columns": "columns"}
    security = {"Signed and encrypted": "sign_and_encrypt", "None": "none"}
    fields: dict[str, tuple[str, QWidget]] = {
        "port": ("Port", port),
        "baud": ("Baud", QLineEdit("9600")),
        "format": ("Format", Choice(formats)),
        "fields": (
            "Readings",
            QPlainTextEdit(
                placeholderText="Empty takes every name. Or a line each:\nline_speed = 2"
            ),
        ),
        "url": ("Address", QLineEdit(placeholderText="opc.tcp://host:4840")),
        "security": ("Security", Choice(security)),
        "server_certificate": (
            "Its certificate",
            QLineEdit(placeholderText="Try it, to have the server's saved"),
        ),
        "user": ("User", QLineEdit()),
        "password": ("Password", QLineEdit(echoMode=QLineEdit.EchoMode.Password)),
        "tags": (
            "Readings",
            QPlainTextEdit(
                placeholderText="line_speed = ns=2;s=Line.line_speed\ncoil_id = ns=2;s=Line.coil_id"
            ),
        ),
    }
    return _Device(_FEEDS, fields, given)


def _port_examples() -> str:
    ports = ", ".join(port.device for port in comports()[:_MAX_PORT_EXAMPLES])
    return f"{ports or 'COM3, /dev/ttyUSB0'} or socket://host:port"


def _pixel_size_field(size_mm: float) -> Number:
    return Number(decimals=4, minimum=0.001, maximum=100, suffix=" mm", value=float(size_mm))


class ScaleForm(QWidget):
    def __init__(self, camera: Values, line: Values, strip_px: Callable[[], float]) -> None:
        super().__init__()
        scale = camera.get("mm_per_px", {})
        self.across = _pixel_size_field(scale.get("across", 0.5))
        self.along = _pixel_size_field(scale.get("along", 0.5))
        self.strip = Number(decimals=0, minimum=1, maximum=10_000, suffix=" mm", value=1000)
        self.speed = Number(
            decimals=0,
            minimum=1,
            maximum=10_000,
            suffix=" m/min",
            value=float(line.get("speed_m_per_min", 60)),
        )
        self.work_out = Button(
            "Work out the scale across",
            lambda: self.across.setValue(self.strip.value() / strip_px()),
        )
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(Text("A pixel across"), self.across)
        form.addRow(Text("A pixel along"), self.along)
        form.addRow(Text("Line speed"), self.speed)
        form.addRow(Paragraph("If both edges are in the picture and you know the strip's width:"))
        form.addRow(Text("Strip width"), row((self.strip, 1), self.work_out))


class LineKindForm(QWidget):
    """Asks whether the line has welds or separate pieces. It keeps the keys that the file gives."""

    def __init__(self, line: Values) -> None:
        super().__init__()
        self.welds = QCheckBox("Coils are welded together: a weld's hole and notches do not alarm")
        self.pieces = QCheckBox("The line carries separate plates or coils: it may run empty")
        self.welds.setChecked(line.get("welds") is not None)
        self.pieces.setChecked(line.get("pieces") is not None)
        self.welds.toggled.connect(self._keep_one)
        self.pieces.toggled.connect(self._keep_one)
        layout = column(self.welds, self.pieces)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def applied_to(self, line: Values) -> Values:
        """Returns the keys of `line`, with the chosen kind and without the other."""
        values = {key: value for key, value in line.items() if key not in ("welds", "pieces")}
        if self.welds.isChecked():
            usual = WeldSettings().model_dump(include={"punched_holes", "within_m"})
            values["welds"] = line.get("welds") or usual
        if self.pieces.isChecked():
            values["pieces"] = line.get("pieces") or {}
        return values

    def _keep_one(self, is_checked: bool) -> None:
        if is_checked:
            other = self.pieces if self.sender() is self.welds else self.welds
            other.setChecked(False)


class TypeList(QListWidget):
    def offer(self, types: Sequence[str], critical: Sequence[str]) -> None:
        self.clear()
        for name in sorted({*types, *critical}, key=lambda name: (name not in critical, name)):
            item = QListWidgetItem(type_label(name), self)
            item.setData(Qt.ItemDataRole.UserRole, name)
            item.setCheckState(
                Qt.CheckState.Checked if name in critical else Qt.CheckState.Unchecked
            )

    @property
    def checked(self) -> list[str]:
        items = map(self.item, range(self.count()))
        checked = [item for item in items if item.checkState() == Qt.CheckState.Checked]
        return [item.data(Qt.ItemDataRole.UserRole) for item in checked]
