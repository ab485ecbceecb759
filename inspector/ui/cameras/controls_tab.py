"""The tab for a camera's exposure, gain and trigger."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.config.cameras import Camera, RtspSource
from inspector.domain.controls import (
    FREE_RUNNING,
    MICROSECONDS,
    Control,
    ControlName,
    ControlValue,
)
from inspector.link.commands import SetControl
from inspector.link.snapshots import Snapshot
from inspector.ui.cameras.image_view import ImageView
from inspector.ui.cameras.settings import CameraSettings
from inspector.ui.cameras.tab import CameraTab
from inspector.ui.client.engine import EngineClient
from inspector.ui.common.number import Number
from inspector.ui.common.widgets import Button, Choice, Paragraph, Text, column, row

_EXPOSURE_STEP = 1.1
_MAX_NUMBER = 1e9
_FREE_RUNNING_LABEL = "Off (free-running)"
_FREE_RUNNING_WARNING = (
    "This line-scan camera does not follow the encoder, so lengths will be wrong. "
    "Set its trigger before the line runs."
)
Setter = Callable[[ControlName, ControlValue], None]


class _ControlRow(QWidget):
    """Shows one control as the camera reports it, and leaves alone what is being typed."""

    def __init__(self, name: ControlName, set_control: Setter) -> None:
        super().__init__()
        self.control: Control | None = None
        self.report = Paragraph()
        self._heading = Text(name.upper(), "heading")
        self._set = partial(set_control, name)

    def show_control(self, control: Control | None) -> None:
        self.setVisible(control is not None)
        before = self.control
        self.control = control
        if control is None:
            return
        self.report.setText(_report(control))
        # An automatic value changes all the time.
        if control != before and not (before and control.is_automatic):
            self.fill_in(control)

    def fill_in(self, control: Control) -> None:
        raise NotImplementedError


class NumberRow(_ControlRow):
    def __init__(self, name: ControlName, set_control: Setter) -> None:
        super().__init__(name, set_control)
        # The engine checks the limits, and says what they are.
        self.field = Number(decimals=2, minimum=-_MAX_NUMBER, maximum=_MAX_NUMBER)
        self.field.setMinimumWidth(90)
        self.set_button = Button("Set", self._set_typed)
        self.field.returnPressed.connect(self.set_button.click)
        less = Button("−", partial(self._step, -1))
        more = Button("+", partial(self._step, 1))
        inputs = row((self.field, 1), self.set_button, less, more, spacing=6)
        self.setLayout(column(self._heading, inputs, self.report, spacing=4))

    def fill_in(self, control: Control) -> None:
        self.field.setSuffix(f" {control.unit}".rstrip())
        self.field.setValue(float(control.value))

    def _set_typed(self) -> None:
        self.field.interpretText()
        self._set(self.field.value())

    def _step(self, direction: int) -> None:
        assert self.control is not None
        value = float(self.control.value)
        if self.control.unit == MICROSECONDS:
            value *= _EXPOSURE_STEP**direction
        else:
            value += direction
        low, high = self.control.limits or (-_MAX_NUMBER, _MAX_NUMBER)
        self._set(min(max(round(value, 1), low), high))


class TriggerRow(_ControlRow):
    def __init__(self, set_control: Setter) -> None:
        super().__init__("trigger", set_control)
        self.choice = Choice({})
        self.set_button = Button("Set", lambda: self._set(self.choice.value))
        inputs = row((self.choice, 1), self.set_button, spacing=6)
        self.setLayout(column(self._heading, inputs, self.report, spacing=4))

    def fill_in(self, control: Control) -> None:
        labels = {FREE_RUNNING: _FREE_RUNNING_LABEL}
        self.choice.offer({labels.get(value, value): value for value in control.choices})
        self.choice.choose(control.value)


class ControlsTab(CameraTab):
    def __init__(self, settings: CameraSettings, view: ImageView, engine: EngineClient) -> None:
        super().__init__(settings, view)
        self._engine = engine
        self._at_first: dict[ControlName, ControlValue] = {}  # Before the first change made here.
        self.exposure = NumberRow("exposure", self._set)
        self.gain = NumberRow("gain", self._set)
        self.trigger = TriggerRow(self._set)
        self._rows: dict[ControlName, _ControlRow] = {
            "exposure": self.exposure,
            "gain": self.gain,
            "trigger": self.trigger,
        }
        self.warning = Paragraph(role="notice")
        self.note = Paragraph()
        self.undo = Button("Undo my changes", self._undo)
        undo_row = row(self.undo, 1)
        self.setLayout(
            column(*self._rows.values(), self.warning, self.note, undo_row, 1, spacing=12)
        )

    def begin(self, index: int, camera: Camera) -> None:
        super().begin(index, camera)
        self._at_first = {}

    def refresh(self, camera: Camera, snapshot: Snapshot) -> None:
        super().refresh(camera, snapshot)
        controls = {control.name: control for control in snapshot.controls or ()}
        for name, control_row in self._rows.items():
            control_row.show_control(controls.get(name))
        trigger = controls.get("trigger")
        runs_free = trigger is not None and trigger.value == FREE_RUNNING
        self.warning.setText(_FREE_RUNNING_WARNING)
        self.warning.setVisible(runs_free and not camera.is_area_scan)
        self.note.setText(self._note(snapshot.controls))
        self.undo.setVisible(bool(self._at_first))

    def _note(self, controls: tuple[Control, ...] | None) -> str:
        if self.camera.is_played:
            return "Played files have no exposure, gain or trigger."
        if isinstance(self.camera.source, RtspSource):
            return "A stream has no exposure, gain or trigger. Set them on the camera's web page."
        if controls is None:
            return "Exposure, gain and trigger show here when the camera answers."
        if not controls:
            return "This camera offers no exposure, gain or trigger."
        offered = {control.name for control in controls}
        missing = " or ".join(name for name in self._rows if name not in offered)
        lacks = f"This camera offers no {missing}. " if missing else ""
        saved = ", and is saved in the station file" if self.settings.file else ""
        return f"{lacks}A change takes effect at once{saved}."

    def _set(self, name: ControlName, value: ControlValue) -> None:
        control_row = self._rows[name]
        try:
            pin = self.settings.unlock()
            if pin is None:
                return
            if control_row.control:
                self._at_first.setdefault(name, control_row.control.value)
            self._engine.carry_out(SetControl(self.index, name, value, pin), "The camera is busy.")
        finally:
            # A value that was refused must not stay in the field.
            if control_row.control:
                control_row.fill_in(control_row.control)

    def _undo(self) -> None:
        if self.settings.unlock() is None:
            return
        for name, value in list(self._at_first.items()):
            self._set(name, value)
            del self._at_first[name]


def _report(control: Control) -> str:
    now = f"Now {control.text}"
    if control.is_automatic:
        now += ", chosen by the camera until you set it"
    if control.choices:
        return f"{now}."
    if control.limits is None:
        return f"{now}, in the camera's own steps. It gives no range."
    low, high = control.limits
    return f"{now}. Range {low:.10g} to {control.text_of(high)}."
