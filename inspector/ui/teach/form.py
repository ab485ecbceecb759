"""Lays out the fields of a teaching step."""

from PySide6.QtWidgets import QFormLayout, QWidget

from inspector.ui.common.widgets import Text


def step_form(fields: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
    for label, field in fields.items():
        field.setMinimumWidth(200)
        form.addRow(Text(label), field)
    return form
