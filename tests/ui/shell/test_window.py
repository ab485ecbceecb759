import threading

from PySide6.QtWidgets import QPlainTextEdit

from tests.ui.rig import top_dialog, until


def test_the_window_closes_without_waiting_for_its_station_to_stop(rig):
    may_stop = threading.Event()
    stopped = []
    rig.station.started_here = True
    rig.station.stop = lambda: stopped.append(may_stop.wait(60))
    rig.window.leave()
    assert (rig.window.isVisible(), stopped) == (False, [])
    may_stop.set()
    rig.window.wait_until_stopped()
    assert stopped == [True]


def test_about_gives_the_licences(rig):
    rig.window.show_about()
    licences = top_dialog().findChild(QPlainTextEdit)
    assert "Lesser General Public License" in until(licences.toPlainText)
