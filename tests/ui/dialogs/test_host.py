"""Typing never acknowledges an alarm, and no dialog blocks or covers the banner."""

import re
import string
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, QRect, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox, QWidget

import inspector.ui
from inspector.config.secrets import hash_pin
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.link.commands import LogAction
from inspector.ui.alarms.page import AlarmsPage
from inspector.ui.client.jobs import run_job
from inspector.ui.common.widgets import MessageDialog, ask, message, reporting
from inspector.ui.dialogs.files import pick_file, pick_file_to_save, pick_folder
from inspector.ui.dialogs.frame import DialogFrame
from inspector.ui.dialogs.host import run_dialog
from inspector.ui.dialogs.waiting import WaitDialog, run_in_thread
from inspector.ui.live.manual_entry import enter_by_hand
from inspector.ui.setup.dialog import SetupDialog
from inspector.ui.teach.page import TeachPage
from tests.link.slow_model import SlowLoading
from tests.support import strip
from tests.ui.rig import top_dialog, until

HOLED = strip(holes=[(300, 160)])
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def rig(make_rig):
    """A window in which a hole's alarm sounds."""
    rig = make_rig(engineer_pin=hash_pin("4711"))
    rig.feed(HOLED)
    rig.window.activateWindow()
    assert QTest.qWaitForWindowActive(rig.window)
    until(rig.desktop.banner.button.isVisible)
    return rig


def press(rig, key):
    """Presses a key as the system does, so that a modal dialog would block it."""
    QTest.keyClick(rig.window.windowHandle(), key)


def click(rig, button):
    middle = button.mapTo(rig.window, button.rect().center())
    QTest.mouseClick(rig.window.windowHandle(), LEFT, pos=middle)


def while_open(open_dialog, act, find=top_dialog):
    """Opens a dialog, calls `act` with it, and closes it if it is still open."""
    finished = []

    def visit():
        dialog = find()
        if dialog is None:
            return
        timer.stop()
        try:
            act(dialog)
        finally:
            finished.append(True)
            if dialog.isVisible():
                dialog.reject()

    timer = QTimer(interval=10)
    timer.timeout.connect(visit)
    timer.start()
    result = open_dialog()
    until(lambda: finished)
    return result


def ask_to_close(rig):
    rig.station.is_running = lambda: True
    rig.window.close()


DIALOGS = {
    "set-up": lambda rig: run_dialog(SetupDialog(rig.window, None, print)),
    "pin": lambda rig: rig.context.operator.ask_for_pin(Message.of_text("this test")),
    "form": lambda rig: enter_by_hand(rig.live, rig.engine, "coil_id"),
    "message": lambda rig: message(rig.window, "Inspector", "A long text.\n" * 200),
    "open": lambda rig: pick_file(rig.live, "Open"),
    "folder": lambda rig: pick_folder(rig.live, "Folder"),
    "save": lambda rig: pick_file_to_save(rig.live, "Save", "a.csv", "CSV (*.csv)"),
    "job": lambda rig: run_job(rig.live, "Job", "--version"),
    "about": lambda rig: rig.window.show_about(),
    "close": ask_to_close,
}


def test_typing_in_any_widget_neither_acknowledges_nor_silences(rig):
    typed_into = set()
    for index in range(rig.desktop.header.tabs.count()):
        rig.desktop.header.tabs.setCurrentIndex(index)
        for widget in [rig.window, *rig.window.findChildren(QWidget)]:
            if widget.isVisible() and widget.focusPolicy() != Qt.FocusPolicy.NoFocus:
                widget.setFocus()
                QTest.keyClicks(widget, f"ha4471{string.ascii_letters}")
                typed_into.add(type(widget).__name__)
    rig.engine.carry_out(LogAction(Code.TOOK_OVER))  # Every earlier command has now been answered.
    assert {"Table", "Choice", "Number"} <= typed_into
    assert [alarm.is_sounding for alarm in rig.pipeline.status().alarms] == [True]


@pytest.mark.parametrize("by", ["key", "mouse"])
@pytest.mark.parametrize("name", DIALOGS)
def test_a_dialog_neither_blocks_nor_covers_the_banner(rig, name, by):
    banner = rig.desktop.banner

    def silence_and_acknowledge(dialog):
        frame = rig.window.findChild(DialogFrame)
        assert frame.isAncestorOf(dialog)
        assert frame.geometry().top() > banner.mapTo(rig.window, banner.rect().bottomLeft()).y()
        assert rig.window.rect().contains(frame.geometry())
        if by == "key":
            press(rig, Qt.Key.Key_F8)
        else:
            click(rig, banner.silence)
        until(lambda: not rig.desktop.horn.sounding)
        if by == "key":
            press(rig, Qt.Key.Key_F9)
        else:
            click(rig, banner.button)
        until(lambda: not rig.pipeline.status().alarms)
        assert dialog.isVisible()

    while_open(lambda: DIALOGS[name](rig), silence_and_acknowledge)
    assert rig.desktop.pages.isEnabled()


def test_a_pickers_own_question_does_not_block_the_banner(rig, tmp_path):
    (tmp_path / "a.csv").touch()

    def acknowledge(question):
        assert question.isVisible()
        click(rig, rig.desktop.banner.button)
        until(lambda: not rig.pipeline.status().alarms)
        question.button(QMessageBox.StandardButton.Yes).click()

    def save_over_the_file(picker):
        QApplication.focusWidget().setText(str(tmp_path / "a"))
        while_open(picker.accept, acknowledge, lambda: picker.findChild(QMessageBox))

    assert while_open(lambda: DIALOGS["save"](rig), save_over_the_file) == tmp_path / "a.csv"


def test_a_message_from_the_tick_does_not_stop_the_banner(rig):
    rig.context.ticked.connect(
        lambda: message(rig.window, "Inspector", "A page has failed."),
        Qt.ConnectionType.SingleShotConnection,
    )
    until(top_dialog)
    press(rig, Qt.Key.Key_F9)
    until(lambda: rig.desktop.banner.title.text() == "INSPECTING")


def test_a_dialog_cannot_be_dragged_over_the_banner(rig):
    rig.window.show_about()
    frame = rig.window.findChild(DialogFrame)
    pages = rig.desktop.pages
    area = QRect(pages.mapTo(rig.window, QPoint()), pages.size())
    QTest.mousePress(frame, LEFT, pos=QPoint(200, 10))
    QTest.mouseMove(frame, QPoint(-900, -900))
    QTest.mouseRelease(frame, LEFT)
    assert frame.pos() == area.topLeft()


def test_a_form_takes_the_keyboard_and_disables_the_pages_until_it_ends(rig):
    table = rig.desktop.page(AlarmsPage).current
    table.setFocus()
    field = QLineEdit()

    def type_and_enter(dialog):
        assert (table.isEnabled(), rig.desktop.header.isEnabled()) == (False, False)
        for key in (Qt.Key.Key_A, Qt.Key.Key_S, Qt.Key.Key_Return):
            press(rig, key)

    assert while_open(lambda: ask(table, "Name", {"Name": field}, lambda: None), type_and_enter)
    assert (field.text(), QApplication.focusWidget()) == ("as", table)


def test_keys_in_a_dialog_do_not_reach_the_page_behind_it(rig):
    rig.window.show_about()
    press(rig, Qt.Key.Key_Space)
    assert not rig.live.strip.hold.isChecked()
    press(rig, Qt.Key.Key_Escape)
    press(rig, Qt.Key.Key_Space)
    assert (top_dialog(), rig.live.strip.hold.isChecked()) == (None, True)


@pytest.mark.parametrize(
    ("answer", "stays_open", "stops"),
    [("Keep inspecting", False, []), ("Stop inspection", False, [True]), ("Cancel", True, [])],
)
def test_the_close_question_is_asked_once_and_obeyed(rig, answer, stays_open, stops):
    stopped = []
    rig.station.stop = lambda: stopped.append(True)

    def close_again_and_answer(dialog):
        rig.window.close()
        QApplication.processEvents()
        assert (rig.window.isVisible(), rig.window.dialogs.dialogs) == (True, [dialog])
        dialog.buttons[answer].click()

    while_open(lambda: ask_to_close(rig), close_again_and_answer)
    rig.window.wait_until_stopped()
    assert (rig.window.isVisible(), stopped) == (stays_open, stops)


def test_slow_work_blocks_closing_but_not_the_banner(rig):
    may_end = threading.Event()

    def acknowledge_and_close(dialog):
        try:
            press(rig, Qt.Key.Key_F9)
            until(lambda: not rig.pipeline.status().alarms)
            rig.window.close()
            assert rig.window.isVisible()
        finally:
            may_end.set()

    while_open(lambda: run_in_thread(rig.window, "Working", may_end.wait), acknowledge_and_close)
    until(lambda: not rig.window.isVisible())


@pytest.mark.parametrize(("model", "in_use"), [("demo", "demo"), ("absent.onnx", "steel")])
def test_a_slow_model_switch_blocks_nothing_and_is_reported_truly(rig, monkeypatch, model, in_use):
    loading = SlowLoading(monkeypatch)
    monkeypatch.setattr(rig.context.operator, "ask_for_pin", lambda purpose: "4711")
    tab = rig.desktop.page(TeachPage).switch

    def switch():
        with reporting(tab):
            tab.use_model(model)

    def acknowledge(dialog):
        try:
            assert isinstance(dialog, WaitDialog)
            press(rig, Qt.Key.Key_F9)
            until(lambda: rig.desktop.banner.title.text() == "INSPECTING")
            assert dialog.isVisible()
        finally:
            loading.finish()
        until(dialog.isHidden)

    while_open(switch, acknowledge)
    assert rig.engine.state.setup.model.name == in_use
    if model == in_use:
        assert (top_dialog(), "demo" in tab.in_use.text()) == (None, True)
    else:
        assert isinstance(top_dialog(), MessageDialog)
        assert "absent.onnx" in top_dialog().text.text()


def test_no_view_opens_one_of_qts_modal_dialogs():
    modal = re.compile(
        r"QFileDialog\.get|QMessageBox[.(]|Q(Input|Progress|Color|Font)Dialog|setModal"
        r"|(?<!loop)(?<!application)\.exec\("
    )
    files = list(Path(inspector.ui.__file__).parent.rglob("*.py"))
    assert files
    assert [file.name for file in files if modal.search(file.read_text("utf-8"))] == []
