"""The parts of the set-up dialog. Each shows some keys of a station file, and keeps the rest."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)
from serial.tools.list_ports import comports

from inspector.domain.defects import type_label
from inspector.domain.errors import InspectorError
from inspector.ui.common.number import Number
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, row
from inspector.ui.dialogs.files import pick_file, pick_folder

Values = dict[str, Any]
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


class _Device(QWidget):
    """A choice of kinds, each with its own fields."""

    def __init__(
        self,
        kinds: Mapping[str, tuple[str, ...]],
        fields: dict[str, tuple[str, QWidget]],
        given: Values,
    ) -> None:
        super().__init__()
        self.fields = {key: field for key, (_, field) in fields.items()}
        self.kind = Choice(kinds, self._show_fields)
        self.kind.choose(
            next((keys for keys in kinds.values() if keys[0] == given.get("kind")), None)
        )
        self._given, self._rows = given, {}
        self._labels = {key: label for key, (label, _) in fields.items()}
        self.form = form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(Text("Kind"), self.kind)
        for key, (label, field) in fields.items():
            browse = Button("Browse…", lambda key=key: self._browse(key))  # type: ignore[misc]
            self._rows[key] = form.rowCount()
            form.addRow(
                Text(label),
                row((field, 1), browse)
                if key in ("path", "producer", "server_certificate")
                else field,
            )
            if key in given:
                _show(field, given[key])
        self._show_fields()

    @property
    def values(self) -> Values:
        kind, *keys = self.kind.value
        kept = (
            {k: v for k, v in self._given.items() if k not in keys}
            if self._given.get("kind") == kind
            else {}
        )
        read = {key: _read(self.fields[key], self._given.get(key)) for key in keys}
        return {
            "kind": kind,
            **{key: value for key, value in read.items() if value not in ("", {})},
            **kept,
        }

    def require_filled(self) -> None:
        needed = {"path", "producer", "url", "port"}.intersection(self.kind.value[1:])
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
        plain = {
            name: of.get("node") or of.get("field") if isinstance(of, dict) else of
            for name, of in value.items()
        }
        field.setPlainText("\n".join(f"{name} = {place}" for name, place in plain.items()))
    elif isinstance(field, QLineEdit):
        field.setText(str(value))


def _read(field: QWidget, before: Any) -> Any:
    if isinstance(field, Choice):
        return field.value
    if isinstance(field, QLineEdit):
        text = (
            field.text()
            if field.echoMode() == QLineEdit.EchoMode.Password
            else field.text().strip().strip('"')  # As Windows copies a path.
        )
        return int(text) if text.isdecimal() and str(int(text)) == text else text
    assert isinstance(field, QPlainTextEdit)
    named = {}
    for line in filter(str.strip, field.toPlainText().splitlines()):
        name, equals, place = (part.strip() for part in line.partition("="))
        if not (name and equals and place):
            raise InspectorError(f"Write '{line}' as NAME = WHERE IT IS.")
        scaled = (before or {}).get(name)  # Its scale and offset stay.
        named[name] = (
            {**scaled, ("node" if "node" in scaled else "field"): place}
            if isinstance(scaled, dict)
            else place
        )
    return named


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
    ports = ", ".join(port.device for port in comports()[:3]) or "COM3, /dev/ttyUSB0"
    formats = {"name=value pairs": "key_value", "JSON lines": "json", "Columns": "columns"}
    security = {"Signed and encrypted": "sign_and_encrypt", "None": "none"}
    fields: dict[str, tuple[str, QWidget]] = {
        "port": ("Port", QLineEdit(placeholderText=f"{ports} or socket://host:port")),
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


class ScaleForm(QWidget):
    def __init__(self, camera: Values, line: Values, strip_px: Callable[[], float]) -> None:
        super().__init__()
        scale = camera.get("mm_per_px", {})
        self.across, self.along = (
            Number(
                decimals=4,
                minimum=0.001,
                maximum=100,
                suffix=" mm",
                value=float(scale.get(way, 0.5)),
            )
            for way in ("across", "along")
        )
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


class TypeList(QListWidget):
    def offer(self, types: list[str], critical: list[str]) -> None:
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
        return [
            i.data(Qt.ItemDataRole.UserRole)
            for i in items
            if i.checkState() == Qt.CheckState.Checked
        ]
