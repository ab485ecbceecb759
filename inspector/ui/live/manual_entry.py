"""The form for a parameter or a coil's id that no feed gives."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QWidget

from inspector.domain.defects import type_label
from inspector.domain.readings import (
    COIL_ID,
    LINE_POSITION,
    LINE_SPEED,
    ReadingQuality,
    format_value,
)
from inspector.link.commands import Enter
from inspector.link.messages import ShownReading
from inspector.ui.client.engine import EngineClient
from inspector.ui.common.widgets import Choice, ask


def enter_by_hand(parent: QWidget, engine: EngineClient, name: str) -> None:
    if not (engine.station and engine.state.status):
        return
    readings = {reading.name: reading for reading in engine.state.status.readings}
    quality = engine.station.settings.quality
    names = [COIL_ID, *readings]
    if quality.products:
        names.append(quality.product_from)
    labels = {
        _label(name, readings.get(name)): name
        for name in names
        if name not in (LINE_SPEED, LINE_POSITION)
    }
    value = QComboBox(editable=True)

    def offer() -> None:
        reading = readings.get(what.value)
        value.clear()
        value.addItems(reading.choices if reading else ())
        if reading and reading.quality is ReadingQuality.MANUAL:
            value.setEditText(format_value(reading.value))
        else:
            value.clearEditText()

    what = Choice(labels, offer)
    what.choose(name if name in labels.values() else COIL_ID)
    offer()
    QTimer.singleShot(0, value, value.setFocus)  # It can take the focus only in the form.
    ask(
        parent,
        "Enter",
        {"What": what, "Value": value},
        lambda: engine.carry_out(Enter(what.value, value.currentText())),
        "A coil id starts a new coil here. A parameter stands in for its feed until it is "
        "entered again with no value.",
    )


def _label(name: str, reading: ShownReading | None) -> str:
    unit = f" ({reading.unit})" if reading and reading.unit else ""
    return type_label(name) + unit
