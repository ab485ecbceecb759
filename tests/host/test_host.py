import logging
import sys
import zipfile

import pytest

from inspector.cli import main
from inspector.config.secrets import hash_pin
from inspector.host.autostart import starts_by_itself
from inspector.host.logs import log_folder, logging_to_file
from inspector.host.notices import notices
from inspector.sessions.session import Sessions
from tests.support import frames, run_inspector, write_station

linux = pytest.mark.skipif(
    sys.platform != "linux", reason="it would change the real user's settings"
)


@linux
def test_logs_rotate(tmp_path):
    with logging_to_file("engine", tmp_path, to_console=False):
        for _ in range(40):
            logging.getLogger().error("x" * 1_000_000)
    sizes = [path.stat().st_size for path in log_folder().iterdir()]
    assert (len(sizes), max(sizes) <= 5_000_000) == (5, True)


@linux
def test_autostart_is_set_and_removed(tmp_path):
    folder = tmp_path / '100% "Line" $1'
    folder.mkdir()
    path = write_station(folder, frames(2))
    assert (main(["autostart", str(path)]), starts_by_itself(path)) == (0, True)
    assert (
        r'100%% \\"Line\\" \\$1/station.yaml" "--full-screen"'
        in (tmp_path / "config/autostart/inspector.desktop").read_text()
    )
    assert (main(["autostart", "off"]), starts_by_itself(path)) == (0, False)


def test_a_changed_setting_is_recorded_and_the_support_bundle_has_no_secret(tmp_path):
    plc = (
        "{kind: opcua, url: 'opc.tcp://127.0.0.1:9', user: me, password: s3cret, signal: horn, "
        "node: i=1}"
    )
    pin = hash_pin("4711")
    extra = f"engineer_pin: '{pin}'\noutputs: [{plc}]\n"
    path = write_station(tmp_path, frames(2, [(300, 100)]), "fps: 100", extra)
    for more in ("", "grades: {A: 0.3, B: 2}"):
        path.write_text(path.read_text() + more)
        assert run_inspector("run", path, "--headless").returncode == 0
    assert [(a.action, a.detail) for a in Sessions(tmp_path / "sessions")[-1].actions.all()] == [
        ("Settings changed", "grades.A: 0.5 to 0.3")
    ]
    assert main(["support", str(path), "--out", str(tmp_path / "help.zip")]) == 0
    with zipfile.ZipFile(tmp_path / "help.zip") as bundle:
        text = "".join(bundle.read(name).decode() for name in bundle.namelist())
    assert [
        words in text for words in ("ALARM Hole", "grades.A", "onnxruntime", "s3cret", pin[20:])
    ] == [True] * 3 + [False] * 2


def test_the_notices_cover_what_is_shipped():
    text = notices()
    assert all(
        name in text
        for name in ("PySide6", "asyncua", "pyzmq", "SIL Open Font License", "Apache License")
    )
    assert "\ntorch " not in text
