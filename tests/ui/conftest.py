import gc
import sys

import pytest

from inspector.ui.system import require_desktop


@pytest.fixture(scope="session")
def application():
    require_desktop()
    from PySide6.QtWidgets import QApplication

    from inspector.ui.theme import apply_theme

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
