from importlib.util import find_spec

import pytest


class NeedsTheExtra(pytest.Module):
    def collect(self):
        pytest.skip("needs the training extra")


def pytest_pycollect_makemodule(module_path, parent):
    if not all(map(find_spec, ("lightning", "pycocotools"))):
        return NeedsTheExtra.from_parent(parent, path=module_path)
    return None
