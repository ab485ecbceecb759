import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from inspector.ui.shell.window import MainWindow
from tests.support import frames
from tests.ui.rig import add_window

IMAGES = frames(24, [(300, 900), (200, 4000)])


@pytest.mark.parametrize("has_station", [False, True])
def test_no_page_makes_a_widget_that_belongs_to_no_window(rig, qapp, qtbot, tmp_path, has_station):
    window = add_window(qtbot, MainWindow(rig.station if has_station else tmp_path))
    for index in range(window.desktop.header.tabs.count()):
        window.desktop.header.tabs.setCurrentIndex(index)
    # pyqtgraph keeps a plain QWidget with no parent for each plot.
    windows = [widget for widget in qapp.topLevelWidgets() if type(widget) is not QWidget]
    orphans = {widget for widget in windows if widget.parent() is None}
    assert orphans == {window, rig.window}


def test_every_page_fits_a_small_screen(rig):
    rig.feed(*IMAGES[:5])
    for index in range(rig.desktop.header.tabs.count()):
        rig.desktop.header.tabs.setCurrentIndex(index)
        QTest.qWait(400)
    size = rig.window.minimumSizeHint()
    assert size.width() <= 1280
    assert size.height() <= 700
