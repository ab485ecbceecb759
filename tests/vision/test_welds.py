import cv2
import numpy as np
import pytest

from inspector.imaging.files import list_images
from tests.support import strip
from tools.score_welds import WELD_ROWS, weld_rows


def with_line(image, row, rise=0, columns=(0, 640)):
    gain = np.ones(image.shape, np.float32)
    cv2.line(gain, (columns[0], row), (columns[1], row + rise), 0.75, 2)
    return (image * gain).astype(np.uint8)


@pytest.mark.parametrize("row", range(240, 275, 3))
@pytest.mark.parametrize("rise", [0, 8])
def test_a_seam_is_found_at_any_place_against_a_frames_border(row, rise):
    found = weld_rows(with_line(strip(2), row, rise), range(256, 512, 256))
    assert found
    assert found == pytest.approx([row + rise / 2] * len(found), abs=4)


def test_a_line_across_part_of_the_strip_is_no_weld():
    assert weld_rows(with_line(strip(), 100, columns=(0, 400))) == []


@pytest.mark.parametrize("gain", [0.0, 0.5, 0.85, 1.3])
@pytest.mark.parametrize("over_rows", [1, 5, 20])
def test_a_change_of_light_is_no_weld(gain, over_rows):
    light = np.interp(np.arange(256), [100, 100 + over_rows], [1, gain])
    assert weld_rows((strip() * light[:, None]).astype(np.uint8)) == []


def test_a_slanted_step_is_a_weld_even_with_no_seam():
    image = strip()
    is_after = np.arange(256)[:, None] > np.linspace(100, 106, 640)
    assert weld_rows(np.where(is_after, image * 0.8, image).astype(np.uint8))


def test_the_border_between_unrelated_frames_is_no_weld():
    shaded = (strip()[:, ::-1] * np.linspace(0.5, 1.2, 640)).astype(np.uint8)
    assert weld_rows(np.vstack([strip(), shaded]), range(256, 512, 256)) == []


@pytest.mark.parametrize("cuts", [range(0), range(110, 1000, 110)], ids=["whole", "cut"])
def test_every_real_weld_is_found_and_nothing_else(real_data, cuts):
    for path in list_images(real_data / "new-lines/gc10/images"):
        found = weld_rows(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), cuts)
        true_row = WELD_ROWS.get(path.stem)
        assert bool(found) == bool(true_row), path.name
        assert found == pytest.approx([true_row] * len(found), abs=15)


def test_real_scratches_and_ends_of_sheets_are_no_welds(real_data):
    paths = list_images(real_data / "severstal/val")
    assert [p.name for p in paths if weld_rows(cv2.imread(str(p), cv2.IMREAD_GRAYSCALE))] == []
