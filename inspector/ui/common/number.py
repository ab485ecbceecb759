"""A number field that takes a decimal point or a decimal comma."""

import re

from PySide6.QtGui import QValidator
from PySide6.QtWidgets import QDoubleSpinBox


class Number(QDoubleSpinBox):
    """Takes both signs. Qt would drop one as a thousands separator, and read 0,25 as 25."""

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        return super().validate(re.sub(r"[.,]", self.locale().decimalPoint(), text), position)
