import sys

import pytest

if sys.platform == "win32":
    collect_ignore_glob = ["test_devices.py", "test_security.py", "test_real_cameras.py"]  # No pty.


@pytest.fixture
def engine(tmp_path):
    from tests.plant.rig import Engine

    engines = []
    yield lambda **settings: engines.append(Engine(tmp_path, **settings)) or engines[-1]
    for each in engines:
        each.close()


@pytest.fixture(params=["Pty", "Plc"])
def device(request, tmp_path):
    from tests.plant import rig

    yield (device := getattr(rig, request.param)(tmp_path))
    device.unplug()
