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
from inspector.ui.client.console import Console
from inspector.ui.common.widgets import Choice, ask


def enter_by_hand(parent: QWidget, console: Console, name: str) -> None:
    if not (console.station and console.state.status):
        return
    readings = {reading.name: reading for reading in console.state.status.readings}
    quality = console.station.settings.quality
    names = dict.fromkeys([COIL_ID, *readings, *[quality.product_from] * bool(quality.products)])
    labels = {
        type_label(n) + (f" ({readings[n].unit})" if n in readings and readings[n].unit else ""): n
        for n in names
        if n not in (LINE_SPEED, LINE_POSITION)
    }
    value = QComboBox(editable=True)

    def offer() -> None:
        reading = readings.get(what.value)
        value.clear()
        value.addItems(reading.choices if reading else ())
        entered = reading and reading.quality is ReadingQuality.MANUAL
        value.setEditText(format_value(reading.value) if reading and entered else "")

    what = Choice(labels, offer)
    what.choose(name if name in labels.values() else COIL_ID)
    offer()
    QTimer.singleShot(0, value, value.setFocus)  # Once it is in the form.
    ask(
        parent,
        "Enter",
        {"What": what, "Value": value},
        lambda: console.carry_out(Enter(what.value, value.currentText())),
        "A coil id starts a new coil here. A parameter stands in for its feed until it is "
        "entered again with no value.",
    )
