import cv2
import numpy as np
import pytest

from inspector.imaging.files import list_images, read_image
from inspector.vision.matching import Pattern, find_shift
from tests.support import strip

RANDOM = np.random.default_rng(0)


def pattern(steel, top, rows):
    """Returns the pattern of a noisy JPEG of the rows from `top`, which may be a fraction."""
    move = np.float32([[1, 0, 0], [0, 1, -top]])
    image = cv2.warpAffine(steel, move, (steel.shape[1], rows))
    noisy = np.clip(image + RANDOM.normal(0, 2, image.shape), 0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 80])
    return Pattern.of(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))


@pytest.mark.parametrize("shift", [0, 7.5, 61.25, -40, 150])
def test_the_shift_is_found_whatever_was_expected(shift):
    steel = strip(3)
    found = find_shift(pattern(steel, 100, 256), pattern(steel, 100 + shift, 256), shift / 2)
    assert found == pytest.approx(shift, abs=0.3)


@pytest.mark.parametrize(("folder", "rows"), [("severstal/val", 160), ("new-lines/gc10", 480)])
def test_real_steel_matches_even_where_it_is_smooth(real_data, folder, rows):
    for path in list_images(real_data / folder)[:12]:
        steel = read_image(path)
        for shift in (0, 55.5):
            found = find_shift(
                pattern(steel, 10, rows), pattern(steel, 10 + shift, rows), shift / 2
            )
            assert found == pytest.approx(shift, abs=0.5), path.name


def test_dirt_on_the_lens_is_not_a_standstill():
    steel = strip(3)
    dirt = np.ones((256, 640))
    dirt[RANDOM.integers(0, 256, 300), RANDOM.integers(0, 640, 300)] = 0.2
    before, after = (Pattern.of((steel[top:][:256] * dirt).astype(np.uint8)) for top in (0, 50))
    assert find_shift(before, after, 0) == pytest.approx(50, abs=0.3)


def test_noise_alone_gives_no_match_and_has_no_detail():
    noise = (RANDOM.normal(120, 3, (256, 640)).astype(np.uint8) for _ in range(2))
    before, after = map(Pattern.of, noise)
    assert (find_shift(before, after, 30), before.has_detail) == (None, False)


def test_a_packed_pattern_still_matches():
    steel = strip(2)
    saved = Pattern.unpacked(pattern(steel, 0, 256).packed)
    assert find_shift(saved, pattern(steel, 3, 256), 0) == pytest.approx(3, abs=0.3)
