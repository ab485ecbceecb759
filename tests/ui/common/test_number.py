import pytest
from PySide6.QtCore import QLocale

from inspector.ui.common.number import Number


@pytest.mark.parametrize("locale", ["en_US", "de_DE"])
@pytest.mark.parametrize("typed", ["0,25", "0.25"])
def test_a_number_takes_either_decimal_sign(qtbot, locale, typed):
    number = Number(decimals=4, maximum=100, suffix=" mm")
    qtbot.addWidget(number)
    number.setLocale(QLocale(locale))
    number.selectAll()
    qtbot.keyClicks(number, typed)
    number.interpretText()
    assert number.value() == 0.25
