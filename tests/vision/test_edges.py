import cv2
import numpy as np
import pytest

from inspector.domain.findings import Region
from inspector.domain.pixels import Box
from inspector.vision.edges import find_strip
from inspector.vision.inspection import inspect_image
from tests.vision.health.images import filmed, lit
from tests.vision.health.images import steel as clean


def plain_strip(left=100, right=700, level=120):
    image = np.full((256, 800), 6, np.uint8)
    image[:, left:right] = level
    return image


@pytest.mark.parametrize("level", [40, 120, 250])
@pytest.mark.parametrize("edges", [(100, 700), (0, 800), (0, 90), (3, 797)])
def test_straight_edges(level, edges):
    assert find_strip(plain_strip(*edges, level)).columns == pytest.approx(edges, abs=3)


def test_a_slanted_edge_is_followed():
    image = plain_strip()
    cv2.fillPoly(image, [np.array([[100, 0], [112, 255], [100, 255]])], 6)
    assert find_strip(image).left[[8, 247]] == pytest.approx([100, 112], abs=2)


@pytest.mark.parametrize("left", [0, 100])
def test_a_bite_out_of_the_side_stays_on_the_strip(left):
    image = plain_strip(left)
    cv2.circle(image, (left, 128), 60, 6, -1)
    assert find_strip(image).left[128] == pytest.approx(left, abs=2)


def test_a_lamp_that_fades_is_no_edge():
    image = np.tile(np.linspace(20, 160, 800).astype(np.uint8), (256, 1))
    assert find_strip(image).area_px == image.size


def test_glare_beside_the_edge_is_not_strip():
    image = plain_strip(level=200)
    image[:, :100] = np.linspace(5, 40, 100)
    assert find_strip(image).columns[0] == pytest.approx(100, abs=2)


def test_the_dark_after_a_coils_end_is_not_strip():
    image = plain_strip()
    image[150:] = 6
    strip = find_strip(image)
    assert (strip.right - strip.left)[[100, 151]].tolist() == [600, 0]


def test_a_dark_image_has_no_strip():
    assert find_strip(plain_strip(0, 0)).area_px == 0


@pytest.mark.parametrize(
    ("edge", "left", "width", "held"),
    [(100, 100, 2, False), (100, 698, 2, False), (100, 100, 12, True), (0, 0, 2, True)],
)
def test_a_sliver_along_an_edge_is_not_on_the_strip(edge, left, width, held):
    box = Box(left, 50, left + width, 150)
    region = Region("hole", 3, 1, box, np.ones((100, width), bool), 100 * width)
    assert find_strip(plain_strip(edge)).holds(region, 800) == held


def test_the_dark_after_a_coils_end_does_not_move_its_edges():
    image = plain_strip()
    image[100:] = 6
    assert find_strip(image).columns == pytest.approx((100, 700), abs=3)


def stepped(row, before, after):
    image = plain_strip(*before)
    image[row:] = plain_strip(*after)[row:]
    return image


@pytest.mark.parametrize("row", [1, 3, 9, 100, 247, 253, 255])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((0, 800), (20, 780)),
        ((20, 780), (0, 800)),
        ((100, 700), (108, 692)),
        ((160, 640), (100, 700)),
        ((100, 700), (140, 740)),
    ],
)
def test_the_corners_at_a_step_in_width_are_not_strip(row, before, after, steel):
    coils = [lit(clean(0)[:, 200:600].repeat(2, axis=1), share) for share in (1, 0.8)]
    image = np.where(
        stepped(row, before, after) > 6, np.vstack([coils[0][:row], coils[1][row:]]), 6
    )
    image = filmed(image, 2, 90)
    strip = find_strip(image)
    assert (strip.left[0], strip.right[0]) == pytest.approx(before, abs=2)
    assert (strip.left[-1], strip.right[-1]) == pytest.approx(after, abs=2)
    narrow = min(after, before, key=lambda edges: edges[1] - edges[0])
    assert strip.columns == pytest.approx(narrow, abs=2)
    assert not {"hole", "edge_crack"} & {r.type for r in inspect_image(steel, image).regions}


@pytest.mark.parametrize("left", [0, 100])
@pytest.mark.parametrize("flip", [1, -1])
@pytest.mark.parametrize(
    "outline",
    [
        cv2.ellipse2Poly((0, 0), (60, 60), 0, 0, 360, 2),
        cv2.ellipse2Poly((0, -54), (60, 60), 0, 0, 360, 2),
        cv2.ellipse2Poly((0, 20), (25, 25), 0, 0, 360, 2),
        cv2.ellipse2Poly((0, 0), (25, 90), 0, 0, 360, 2),
        [(0, 0), (40, 0), (30, 8), (45, 17), (28, 25), (42, 40), (0, 40)],
        [(0, -6), (70, 0), (0, 6)],
    ],
    ids=["half", "cap", "most", "long", "jagged", "crack"],
)
def test_a_bite_that_a_border_cuts_is_no_step(outline, left, flip):
    image = cv2.fillPoly(plain_strip(left), [np.array(outline) + np.array([left, 0])], 6)
    strip = find_strip(np.ascontiguousarray(image[::flip]))
    assert strip.narrow_row is None
    assert strip.left[::flip][0] <= left + 14


def test_bites_beside_a_step_stay_on_the_strip():
    image = stepped(100, (100, 700), (140, 660))
    cv2.circle(image, (100, 50), 18, 6, -1)
    cv2.circle(image, (140, 180), 18, 6, -1)
    assert find_strip(image).left[[50, 130, 180]] == pytest.approx([100, 140, 140], abs=2)


def test_a_square_notch_inside_the_image_stays_on_the_strip():
    image = plain_strip()
    image[80:160, :140] = 6
    assert find_strip(image).left[120] == pytest.approx(100, abs=2)
