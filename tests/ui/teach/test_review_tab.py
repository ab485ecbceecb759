from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from inspector.sessions.notebook import Notebook
from inspector.sessions.rulings import Review
from inspector.ui.teach.page import TeachPage
from tests.support import frames
from tests.ui.rig import answering, click_button, until

IMAGES = frames(24, [(300, 900), (200, 4000)])


def test_review_goes_by_the_keyboard(rig):
    rig.feed(*IMAGES)
    page = rig.desktop.page(TeachPage)
    tab = page.review
    page.tabs.setCurrentWidget(tab)
    until(lambda: len(tab.gallery.items) == 2)
    rig.window.activateWindow()
    assert QTest.qWaitForWindowActive(rig.window)
    first, second = (item.defect.id for item in tab.gallery.items)
    for key in "2cx":
        QTest.keyClick(tab.gallery, key)
    book = Notebook(page.session.value)
    assert book.reviews() == {
        first: Review("confirmed", "hole", 2),
        second: Review("rejected", "hole", 3),
    }
    QTest.keyClick(tab.gallery, "z", Qt.KeyboardModifier.ControlModifier)
    assert list(book.reviews()) == [first]
    for key, filled in (("b", True), ("p", False)):
        QTest.keyClick(tab.gallery, key)
        middle = tab.frame.rect().center()
        QTest.mousePress(tab.frame, Qt.MouseButton.LeftButton, pos=middle)
        QTest.mouseRelease(tab.frame, Qt.MouseButton.LeftButton, pos=middle + QPoint(40, 30))
        region = book.drawn()[tab.gallery.current.frame][-1]
        assert region.mask.all() == filled
    answering(["Weld seam"])
    click_button(tab, "N")
    answering(["Weld seam"])
    click_button(tab, "T")
    assert book.reviews()[second].type == "weld_seam"
