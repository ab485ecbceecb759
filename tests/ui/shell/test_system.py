import sys

import pytest

from inspector.domain.errors import InspectorError
from inspector.ui.shell import system

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks them")


def test_missing_libraries_are_named_as_packages(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(
        system, "_loads", lambda name: name not in {"libEGL.so.1", "libxcb-cursor.so.0"}
    )
    with pytest.raises(
        InspectorError, match=r"apt-get install libegl1 libxcb-cursor0\n.*xcb-util-cursor"
    ):
        system.require_desktop()


def test_no_display_points_to_headless(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.setattr(system, "_loads", lambda name: True)
    with pytest.raises(InspectorError, match="--headless"):
        system.require_desktop()
