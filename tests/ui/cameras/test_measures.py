import cv2
import numpy as np
import pytest

from inspector.domain.errors import InspectorError
from inspector.imaging.files import list_images, read_image
from inspector.ui.cameras.focus import FocusMeter
from inspector.ui.cameras.measures import measure
from inspector.ui.cameras.scale import Method, Point, ends_of, work_out
from tests.vision.health.images import filmed, lit, steel

EVERYWHERE = slice(None)


def between(left, right, columns=1000):
    image = np.full((64, columns), 3, np.uint8)
    image[:, left:right] = 100
    return image


def focus_by_blur(image):
    return [measure(filmed(image, 1, None, blur)).focus(EVERYWHERE) for blur in (0, 0.7, 1.2, 2)]


def test_the_clipped_shares_are_of_the_strip_and_not_of_the_background():
    image = between(100, 900)
    image[:, 400:480] = 255
    measures = measure(image)
    assert measures.edges() == (100, 900)
    assert (measures.white_share, measures.black_share) == (pytest.approx(0.1), 0)
    assert measures.profile[[50, 200, 450]].tolist() == [3, 100, 255]


def test_focus_falls_with_blur_and_not_with_light():
    figures = focus_by_blur(steel(0))
    assert figures == sorted(figures, reverse=True)
    assert figures[-1] < 0.5 * figures[0]
    dim = measure(lit(steel(0), 0.6)).focus(EVERYWHERE)
    assert dim == pytest.approx(measure(steel(0)).focus(EVERYWHERE), rel=0.05)


def test_focus_falls_with_blur_on_smooth_real_steel(real_data):
    figures = focus_by_blur(read_image(list_images(real_data / "new-lines/gc10/images")[0]))
    assert figures == sorted(figures, reverse=True)


def test_one_odd_image_is_not_the_best_focus():
    meter = FocusMeter()
    for figure in (2, 2, 9, 2, 2, 3, 3, None, 1, 1):
        meter.add(figure)
    assert (meter.now, meter.best) == (1, 3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4096), (3, 40), (700, 2), (256, 1600)])
@pytest.mark.parametrize("grey", [0, 255])
def test_a_blind_or_tiny_image_has_a_histogram_and_no_focus(shape, grey):
    measures = measure(np.full(shape, grey, np.uint8))
    assert measures.histogram[grey] == 1
    assert measures.focus(EVERYWHERE) is None


def test_a_curved_head_is_measured():
    image = cv2.ellipse(np.zeros((512, 1000), np.uint8), (500, 512), (400, 300), 0, 0, 360, 90, -1)
    assert measure(image).histogram[90] > 0.95


def test_a_backlight_is_neither_strip_nor_clipping():
    image = steel(0).copy()
    image[:, :100] = 255
    image[:, 700:] = 255
    measures = measure(image)
    assert measures.edges() == pytest.approx((100, 700), abs=2)
    assert measures.white_share < 0.01
    assert measure(image, backlit=False).white_share > 0.2


@pytest.mark.parametrize(
    ("method", "image", "clicked", "keys"),
    [
        (Method.ACROSS, between(0, 1000), [(700, 9), (300, 50)], ({"across": 0.25}, 925)),
        (Method.ALONG, between(0, 1000), [(700, 0), (300, 50)], ({"along": 2}, None)),
        (Method.EDGE, between(100, 1000), [(600, 9)], ({"across": 0.2}, 980)),
        (Method.EDGE, between(0, 900), [(400, 9)], ({"across": 0.2}, 820)),
        (Method.WIDTH, between(100, 900), [], ({"across": 0.125}, 987.5)),
    ],
)
def test_each_method_gives_the_scale_and_the_offset(method, image, clicked, keys):
    ends = ends_of(method, [Point(*point) for point in clicked], measure(image))
    measured = work_out(method, ends, length_mm=100, first_at_mm=1000)
    assert (measured.camera_keys["mm_per_px"], measured.offset_mm) == keys


@pytest.mark.parametrize(
    ("method", "clicked", "reason"),
    [
        (Method.WIDTH, [], "Both edges"),
        (Method.EDGE, [(500, 9)], "No edge"),
        (Method.ACROSS, [(500, 9)], "Click both"),
        (Method.ACROSS, [(500, 9), (505, 60)], "at least 20 px apart across"),
        (Method.ACROSS, [(500, 9), (600, 9)], "left of the line's zero"),
    ],
)
def test_a_scale_that_cannot_be_found_says_why(method, clicked, reason):
    def measure_scale():
        ends = ends_of(method, [Point(*point) for point in clicked], measure(between(0, 1000)))
        work_out(method, ends, length_mm=100, first_at_mm=0)

    with pytest.raises(InspectorError, match=reason):
        measure_scale()
