import pytest

from inspector.ui.shell.system import require_desktop
from tests.conftest import QT_LOADS

if not QT_LOADS:
    # The other tests cannot be imported without Qt's libraries. These two need no Qt.
    def pytest_ignore_collect(collection_path):
        is_needed = collection_path.name in ("test_state.py", "test_system.py")
        return collection_path.is_file() and not is_needed


def pytest_itemcollected(item):
    # Qt's event loop would swallow the exception that the usual kind of time-out raises.
    item.add_marker(pytest.mark.timeout(method="thread"))


@pytest.fixture(scope="session")
def qapp(qapp):
    """Gives pytest-qt's application the product's theme."""
    from inspector.ui.common.theme import apply_theme

    require_desktop()
    apply_theme(qapp)
    return qapp


@pytest.fixture
def make_rig(qtbot, steel, tmp_path):
    from tests.ui.rig import Rig

    rigs = []

    def make(model=steel, **settings):
        rigs.append(Rig(qtbot, model, tmp_path, **settings))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.server.close()


@pytest.fixture
def rig(make_rig):
    return make_rig()
