import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import inspector  # noqa: F401 - It sets up OpenCV and ONNX Runtime before they load.
from inspector.ui.shell.system import QT, missing_packages
from tests.leaks import LeakCheck

QT_LOADS = sys.platform != "linux" or not missing_packages(QT)
pytest_plugins = ["pytestqt.plugin"] if QT_LOADS else []

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_leaks():
    """Fails a test that leaves a thread, a child process, a timer or a widget behind."""
    check = LeakCheck()
    yield
    if leaks := check.finish():
        pytest.fail(f"The test left behind: {'; '.join(leaks)}", pytrace=False)


@pytest.fixture(autouse=True)
def _own_state_folder(_no_leaks, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DOCUMENTS_DIR", str(tmp_path / "documents"))


@pytest.fixture(scope="session")
def steel():
    from inspector.vision.model import Model

    return Model("steel", "cpu")


@pytest.fixture(scope="session")
def real_data():
    folder = Path(os.environ.get("INSPECTOR_DATA", "unset"))
    if not (folder / "neu").is_dir():
        pytest.skip("INSPECTOR_DATA does not name the folder of real steel images")
    return folder


@pytest.fixture(scope="session")
def demo():
    from inspector.vision.model import Model

    return Model("demo", "cpu")
