"""Sixteen-bit files that do not say how many of their bits are used."""

import numpy as np
import pytest

from inspector.batch.inputs import list_inputs
from inspector.batch.reading import ImageReader
from inspector.cameras.folder import FolderCamera
from inspector.config.cameras import FolderSource
from inspector.imaging.files import read_image, write_image
from tests.support import strip


def test_a_frame_after_the_lamp_has_failed_is_not_brightened(tmp_path):
    lit = strip()
    dark = strip() // 20
    for number, image in enumerate((lit, dark)):
        write_image(tmp_path / f"{number}.png", image.astype(np.uint16) << 4)
    camera = FolderCamera(FolderSource(kind="folder", path=tmp_path, fps=1000), 1)
    assert np.array_equal(camera.read().image, lit)
    assert np.array_equal(camera.read().image, dark)


def saved(path, image):
    write_image(path, image.astype(np.uint16))
    return path


def camera_values(bits, light=1.0):
    """Returns strip as a camera of this depth gives it, with noise in the lowest bits."""
    step = 2 ** (bits - 8)
    return (
        strip() * float(step) + np.random.default_rng(0).integers(step, size=(256, 640))
    ) * light


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
def test_a_lit_file_is_read_at_its_depth(tmp_path, bits):
    assert np.array_equal(read_image(saved(tmp_path / "a.png", camera_values(bits))), strip())
    shifted = strip().astype(np.uint16) << (bits - 8)
    assert np.array_equal(read_image(saved(tmp_path / "b.png", shifted)), strip())


@pytest.mark.parametrize(("black", "shift"), [(127, 0), (127, 4), (400, 0)])
def test_a_file_with_the_lamp_off_stays_dark(tmp_path, black, shift):
    noise = np.random.default_rng(0).normal(black, 24, (256, 512)).astype(np.uint16)
    assert read_image(saved(tmp_path / "a.tif", noise << shift)).max() <= 16


def test_faint_steel_in_twelve_bits_is_not_read_as_eight(tmp_path):
    assert read_image(saved(tmp_path / "a.png", camera_values(12, 0.06))).max() <= 16


def test_a_dim_first_file_takes_the_depth_of_its_folder(tmp_path):
    saved(tmp_path / "0.png", camera_values(12, 0.2))
    saved(tmp_path / "1.png", camera_values(12))
    frame = FolderCamera(FolderSource(kind="folder", path=tmp_path, fps=1000), 1).read()
    inspected = ImageReader(list_inputs([tmp_path])[0], None).read(tmp_path.resolve() / "0.png")
    assert frame.image.mean() == pytest.approx(0.2 * strip().mean(), abs=1)
    assert np.array_equal(inspected, frame.image)
    assert frame.file == b""


def test_a_given_depth_is_not_guessed(tmp_path):
    path = saved(tmp_path.resolve() / "0.png", strip())
    camera = FolderCamera(FolderSource(kind="folder", path=tmp_path, fps=1000, bits=8), 1)
    assert np.array_equal(camera.read().image, strip())
    assert np.array_equal(ImageReader(list_inputs([path])[0], 8).read(path), strip())
