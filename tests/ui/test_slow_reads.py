"""However long a page's read takes, an alarm can be acknowledged and the window can close."""

import threading

import pytest

from inspector.sessions.queries.alarms import AlarmQueries
from inspector.sessions.queries.coils import CoilQueries
from inspector.sessions.queries.defects import DefectQueries
from inspector.sessions.queries.frames import FrameQueries
from inspector.sessions.session import Sessions
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.quality.page import QualityPage
from inspector.ui.replay.page import ReplayPage
from inspector.ui.teach.model_files import ModelList
from inspector.ui.teach.page import TeachPage
from tests.support import strip
from tests.ui.rig import until

HOLED = strip(holes=[(300, 160)])


class BlockedRead:
    """Makes a method wait for `release`. On Qt's thread it only notes the call, and goes on."""

    def __init__(self, monkeypatch, owner, name):
        self.has_begun = False
        self.ran_on_qt_thread = False
        self._released = threading.Event()
        read = getattr(owner, name)

        def wait_and_read(*arguments, **keywords):
            self.has_begun = True
            if threading.current_thread() is threading.main_thread():
                self.ran_on_qt_thread = True
            else:
                self._released.wait()
            return read(*arguments, **keywords)

        monkeypatch.setattr(owner, name, wait_and_read)

    def release(self):
        self._released.set()


@pytest.fixture
def block(rig, monkeypatch):
    """Raises a hole's alarm, and gives a function that blocks a method."""
    rig.feed(HOLED, strip())
    until(rig.desktop.banner.button.isVisible)
    reads = []

    def block_method(owner, name):
        reads.append(BlockedRead(monkeypatch, owner, name))
        return reads[-1]

    yield block_method
    for read in reads:
        read.release()


# Each of these opens a view, and returns a function that says whether its content has come.
def alarm_history(desktop):
    page = desktop.page(AlarmsPage)
    return lambda: page.history.items


def alarm_defect(desktop):
    desktop.banner.show_image.click()
    return desktop.page(AlarmsPage).defect.replay.isVisible


def quality(desktop):
    page = desktop.page(QualityPage)
    page.filters.period.choose("all")
    return lambda: page.coils.map.sheet


def replay(desktop):
    page = desktop.page(ReplayPage)
    return lambda: page.sessions.items and page.coils.items


def teach_tab(desktop, name):
    page = desktop.page(TeachPage)
    tab = getattr(page, name)
    page.tabs.setCurrentWidget(tab)
    return tab


def learn(desktop):
    tab = teach_tab(desktop, "learn")
    return lambda: tab.coil.value is not None and tab.kept.text()


def review(desktop):
    tab = teach_tab(desktop, "review")
    return lambda: tab.gallery.items


def fine_tune(desktop):
    tab = teach_tab(desktop, "tune")
    return lambda: tab.reviewed.text().startswith("Reviewed")


def switch(desktop):
    tab = teach_tab(desktop, "switch")
    return lambda: tab.models.items


def reinspect(desktop):
    tab = teach_tab(desktop, "reinspect")
    return lambda: tab.model.findText("made") >= 0


@pytest.mark.parametrize(
    ("open_view", "owner", "method"),
    [
        (alarm_history, Sessions, "refresh"),
        (alarm_history, AlarmQueries, "latest_changes"),
        (alarm_defect, Sessions, "refresh"),
        (quality, Sessions, "refresh"),
        (quality, DefectQueries, "shapes"),
        (replay, Sessions, "refresh"),
        (replay, CoilQueries, "count"),
        (replay, CoilQueries, "all"),
        (learn, Sessions, "refresh"),
        (learn, FrameQueries, "kept_count"),
        (review, CoilQueries, "all"),
        (review, DefectQueries, "least_certain"),
        (fine_tune, Sessions, "refresh"),
        (switch, ModelList, "read"),
        (reinspect, ModelList, "read"),
    ],
)
def test_an_alarm_is_acknowledged_during_a_read(rig, block, tmp_path, open_view, owner, method):
    (tmp_path / "models").mkdir(exist_ok=True)
    (tmp_path / "models" / "made.onnx").touch()
    read = block(owner, method)
    has_content = open_view(rig.desktop)
    until(lambda: read.has_begun)
    rig.desktop.banner.button.click()
    until(lambda: rig.desktop.banner.title.text() == "INSPECTING")
    assert not has_content()
    read.release()
    until(has_content)
    assert not read.ran_on_qt_thread


@pytest.mark.parametrize(("owner", "method"), [(Sessions, "refresh"), (CoilQueries, "all")])
def test_the_window_closes_during_a_read(rig, block, owner, method):
    read = block(owner, method)
    quality(rig.desktop)
    until(lambda: read.has_begun)
    rig.close()
    assert (rig.window.isVisible(), read.ran_on_qt_thread) == (False, False)
