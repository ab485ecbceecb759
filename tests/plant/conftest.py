import sys

import pytest

from tests.running_engine import engine  # noqa: F401 - It is a fixture.

if sys.platform == "win32":
    collect_ignore_glob = ["test_devices.py", "test_security.py"]  # Windows has no pty.


@pytest.fixture(params=["Pty", "Plc"])
def device(request, tmp_path):
    """Gives each kind of device in turn. Every kind must pass the tests that use it."""
    from tests.plant import rig

    device = getattr(rig, request.param)(tmp_path)
    yield device
    device.unplug()
