from importlib.util import find_spec

import pytest

# The set's name checks that the report escapes HTML.
TINY_RECIPE = """
extends: demo
sets:
  - name: <b>S</b>
    format: simulated
    simulation: {train_frames: 12, val_frames: 6, defect_rate: 60}
schedule: {steps: 6, validate_every: 2, crops: [[64, 64]], batch_pixels: 16384}
"""


class NeedsTheExtra(pytest.Module):
    """A test file that is skipped without being imported, since its imports would fail."""

    def collect(self):
        pytest.skip("needs the training extra")


def pytest_pycollect_makemodule(module_path, parent):
    if not find_spec("lightning") or not find_spec("pycocotools"):
        return NeedsTheExtra.from_parent(parent, path=module_path)
    return None


@pytest.fixture
def recipe_file(tmp_path):
    path = tmp_path / "tiny.yaml"
    path.write_text(TINY_RECIPE)
    return str(path)
