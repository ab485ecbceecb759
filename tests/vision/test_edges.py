import cv2
import numpy as np
import pytest

from inspector.domain.findings import Region
from inspector.domain.pixels import Box
from inspector.vision.edges import find_strip


def picture(left=100, right=700, level=120):
    image = np.full((256, 800), 6, np.uint8)
    image[:, left:right] = level
    return image


@pytest.mark.parametrize("level", [40, 120, 250])
@pytest.mark.parametrize("edges", [(100, 700), (0, 800), (0, 90), (3, 797)])
def test_straight_edges(level, edges):
    assert find_strip(picture(*edges, level)).columns == pytest.approx(edges, abs=3)


def test_a_slanted_edge_is_followed():
    image = picture()
    cv2.fillPoly(image, [np.array([[100, 0], [112, 255], [100, 255]])], 6)
    assert find_strip(image).left[[8, 247]] == pytest.approx([100, 112], abs=2)


@pytest.mark.parametrize("left", [0, 100])
def test_a_bite_out_of_the_side_stays_on_the_strip(left):
    image = picture(left)
    cv2.circle(image, (left, 128), 60, 6, -1)
    assert find_strip(image).left[128] == pytest.approx(left, abs=2)


def test_a_lamp_that_fades_is_no_edge():
    image = np.tile(np.linspace(20, 160, 800).astype(np.uint8), (256, 1))
    assert find_strip(image).area_px == image.size


def test_glare_beside_the_edge_is_not_strip():
    image = picture(level=200)
    image[:, :100] = np.linspace(5, 40, 100)
    assert find_strip(image).columns[0] == pytest.approx(100, abs=2)


def test_the_dark_after_a_coils_end_is_not_strip():
    image = picture()
    image[150:] = 6
    strip = find_strip(image)
    assert (strip.right - strip.left)[[100, 151]].tolist() == [600, 0]


def test_a_dark_picture_has_no_strip():
    assert find_strip(picture(0, 0)).area_px == 0


@pytest.mark.parametrize(
    ("edge", "left", "width", "held"),
    [(100, 100, 2, False), (100, 698, 2, False), (100, 100, 12, True), (0, 0, 2, True)],
)
def test_a_sliver_along_an_edge_is_not_on_the_strip(edge, left, width, held):
    box = Box(left, 50, left + width, 150)
    region = Region("hole", 3, 1, box, np.ones((100, width), bool), 100 * width)
    assert find_strip(picture(edge)).holds(region, 800) == held


def test_the_dark_after_a_coils_end_does_not_move_its_edges():
    image = picture()
    image[100:] = 6
    assert find_strip(image).columns == pytest.approx((100, 700), abs=3)
