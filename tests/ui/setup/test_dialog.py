"""A new user's first hour, with real processes."""

from unittest.mock import Mock

import pytest
import yaml
from PySide6.QtCore import Qt, QTimer

from inspector.config.secrets import pin_opens
from inspector.config.targets import load_station
from inspector.launcher.engine_handle import EngineHandle
from inspector.ui.setup.dialog import SetupDialog
from inspector.ui.shell.window import MainWindow
from inspector.ui.teach.learn_tab import KEPT_FRAMES
from inspector.ui.teach.page import TeachPage
from tests.support import frames, strip, write_station
from tests.ui.rig import add_window, top_dialog, until


def test_a_station_is_set_up_tried_started_and_ready_to_learn_with_no_yaml(qtbot, tmp_path):
    write_station(tmp_path, frames(30))

    def open_looping(target):
        """A folder that is played once could end before the window asks to keep its frames."""
        settings = yaml.safe_load(target.read_text("utf-8"))
        settings["cameras"][0]["source"]["loop"] = True
        target.write_text(yaml.safe_dump(settings), "utf-8")
        return EngineHandle.for_target(target)

    window = add_window(qtbot, MainWindow(tmp_path, open_looping))
    window.show()

    def fill_in():
        dialog = top_dialog()
        try:
            dialog.folder.setText(str(tmp_path / "Stations"))
            dialog.camera.fields["path"].setText(str(tmp_path / "frames"))
            dialog.try_it.click()
            until(dialog.try_it.isEnabled)
            assert "640×256" in dialog.trial.answers.toPlainText()
            dialog.onward.click()
            dialog.scale.strip.setValue(1200)
            dialog.scale.speed.setValue(300)
            dialog.scale.work_out.click()
            for _ in range(2):
                dialog.onward.click()
            dialog.types.findItems("Scab", Qt.MatchFlag.MatchExactly)[0].setCheckState(
                Qt.CheckState.Checked
            )
            dialog.pin.setText("4711")
            dialog.onward.click()
        finally:
            if dialog.isVisible():
                dialog.reject()

    QTimer.singleShot(0, fill_in)
    window.set_up()
    station = load_station(tmp_path / "Stations" / "Line 1" / "station.yaml")
    assert station.cameras[0].mm_per_px.across == pytest.approx(
        1200 / (strip()[0] > 30).sum(), rel=0.02
    )
    assert (station.alarms.critical_types, pin_opens("4711", station.engineer_pin)) == (
        ("hole", "scab"),
        True,
    )
    page = window.desktop.findChild(TeachPage)
    until(
        lambda: (
            page.isVisible()
            and any(f": {count}." in page.learn.kept.text() for count in range(20, KEPT_FRAMES + 1))
        )
    )


def test_settings_that_the_dialog_does_not_show_are_kept(qtbot, tmp_path):
    tags = {"line_speed": {"node": "ns=2;s=V", "scale": 60}, "coil_id": "ns=2;s=Coil"}
    feed = {
        "kind": "opcua",
        "url": "opc.tcp://127.0.0.1:9",
        "user": "me",
        "password": "007 ",
        "tags": tags,
        "interval_s": 0.5,
    }
    path = write_station(
        tmp_path, [strip()], extra=yaml.safe_dump({"feeds": [feed], "grades": {"Prime": 1}})
    )
    before = load_station(path)
    dialog = SetupDialog(None, path, Mock())
    qtbot.addWidget(dialog)
    for _ in range(4):
        dialog.onward.click()
    assert (dialog.result(), load_station(path)) == (1, before)
    assert path.with_suffix(".yaml.bak").is_file()


def test_settings_that_do_not_start_are_undone_and_the_station_runs_on(
    qtbot, tmp_path, monkeypatch
):
    path = write_station(tmp_path, frames(30))
    (tmp_path / "empty").mkdir()
    before = path.read_bytes()
    station = EngineHandle.for_target(path)
    said = Mock()
    monkeypatch.setattr("inspector.ui.common.widgets.message", said)
    station.start()
    window = add_window(qtbot, MainWindow(station))
    window.show()
    seen = []

    def fill_in():
        dialog = top_dialog()
        try:
            dialog.try_it.click()
            until(dialog.try_it.isEnabled)
            seen.append(dialog.trial.answers.toPlainText())
            dialog.camera.fields["path"].setText(f'"{tmp_path / "empty"}"')
            for _ in range(4):
                dialog.onward.click()
            seen.append(dialog.isVisible())
        finally:
            dialog.reject()

    QTimer.singleShot(0, fill_in)
    window.set_up()
    assert "640×256" in seen[0]
    assert "holds no images" in said.call_args.args[2]
    assert (seen[1], path.read_bytes(), station.is_running()) == (True, before, True)


def test_the_kind_of_line_is_a_tick_that_keeps_the_files_other_keys(qtbot, tmp_path):
    line = "line: {strip_width_mm: 900, welds: {within_m: 0.3}}"
    dialog = SetupDialog(None, write_station(tmp_path, frames(1), extra=line), Mock())
    qtbot.addWidget(dialog)
    assert dialog.values()["line"].keys() == {"speed_m_per_min", "strip_width_mm", "welds"}
    assert float(dialog.values()["line"]["welds"]["within_m"]) == 0.3
    dialog.line_kind.pieces.click()
    assert dialog.values()["line"].keys() == {"speed_m_per_min", "strip_width_mm", "pieces"}
    dialog.reject()
