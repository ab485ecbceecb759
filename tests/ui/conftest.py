import gc
import sys

import pytest

from inspector.ui.shell.system import QT, missing_packages, require_desktop

if sys.platform == "linux" and missing_packages(QT):
    # These cannot be imported without Qt's libraries. test_system.py says what to install.
    collect_ignore_glob = ["test_*page*.py", "test_window*.py"]


@pytest.fixture(scope="session")
def application():
    require_desktop()
    from PySide6.QtWidgets import QApplication

    from inspector.ui.common.theme import apply_theme

    application = QApplication([])
    apply_theme(application)
    return application


@pytest.fixture
def qt(application, monkeypatch):
    """Fails a test that leaves a widget behind, or in which Qt swallowed an exception."""
    from PySide6.QtCore import QEvent

    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: errors.append(error))
    yield application
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert not errors
    assert not application.topLevelWidgets()


@pytest.fixture
def make_rig(qt, steel, tmp_path):
    from tests.ui.rig import Rig

    rigs = []

    def make(model=steel, **settings):
        rigs.append(Rig(model, tmp_path, **settings))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.close()
        rig.server.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()
