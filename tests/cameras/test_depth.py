"""Sixteen-bit files that do not say how many of their bits are used."""

import numpy as np

from inspector.cameras.folder import FolderCamera
from inspector.cameras.images import write_image
from inspector.config.cameras import FolderSource
from tests.support import strip


def test_a_frame_after_the_lamp_has_failed_is_not_brightened(tmp_path):
    lit, dark = strip(), strip() // 20
    for number, image in enumerate((lit, dark)):
        write_image(tmp_path / f"{number}.png", image.astype(np.uint16) << 4)
    camera = FolderCamera(FolderSource(kind="folder", path=tmp_path, fps=1000), 1)
    assert np.array_equal(camera.read().image, lit)
    assert np.array_equal(camera.read().image, dark)
