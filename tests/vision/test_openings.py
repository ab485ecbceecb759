"""The check for openings. Most tests use a network that marks nothing, so the check is alone."""

import json

import cv2
import numpy as np
import pytest

from inspector.cli import main
from inspector.domain.faults import Fault
from inspector.imaging.files import list_images, read_image, write_image
from inspector.vision.card import DefectType, ModelCard
from inspector.vision.following import SceneFollower, SceneQueue
from inspector.vision.inspection import inspect_image, inspect_scene
from inspector.vision.model import Maps
from tests.vision.health.images import filmed
from tests.vision.health.images import steel as clean

LEFT, RIGHT = 100, 700
DARK, WHITE = 6, 248


class Network:
    """It marks these boxes as its only type."""

    def __init__(self, type_name="stain", boxes=()):
        types = (DefectType(name=type_name),)
        self.card = ModelCard(name="stub", types=types, min_area_px=12, align_px=1, reach_px=1)
        self.boxes = boxes

    def predict_between(self, image, *_):
        defect = np.zeros_like(image)
        for box in self.boxes:
            defect[box] = 255
        ones = np.ones_like(image)
        return Maps(1, defect, ones, 255 * ones, ones)


def drawn(*outlines, level=DARK, frames=1, edges=True):
    """Returns strip with a background of this level, which also shows in each outline."""
    image = np.vstack([clean(n)[:, 200:600].repeat(2, axis=1) for n in range(frames)])
    if edges:
        image[:, :LEFT] = level
        image[:, RIGHT:] = level
    for outline in outlines:
        cv2.fillPoly(image, [np.array(outline)], level)
    return filmed(image, noise=1.5, quality=None, blur=0.6)


def disc(x, y, diameter):
    return cv2.ellipse2Poly((x, y), (diameter // 2, diameter // 2), 0, 0, 360, 10)


def box(left, top, width, length):
    right = left + width - 1
    return [(left, top), (right, top), (right, top + length - 1), (left, top + length - 1)]


def holes(findings):
    return [region for region in findings.regions if region.type == "hole"]


def followed(image, **options):
    follower = SceneFollower(**options)
    frames = np.split(image, len(image) // 256)
    return [inspect_scene(Network(), follower.read(frame)) for frame in frames]


@pytest.mark.parametrize("level", [DARK, 30, WHITE])
@pytest.mark.parametrize(
    ("outline", "at_edge"),
    [
        (disc(300, 100, 10), False),
        (disc(300, 0, 16), False),
        (disc(300, 128, 200), False),
        (box(300, 20, 6, 60), False),
        (box(300, -5, 6, 300), False),
        (box(300, -5, 50, 300), False),
        (box(0, 100, 800, 30), False),
        (box(90, 20, 30, 216), True),
        (box(680, 100, 30, 400), True),
        (disc(LEFT, 128, 44), True),
        ([(RIGHT + 5, 110), (RIGHT - 22, 120), (RIGHT + 5, 130)], True),
    ],
    ids=[
        "small hole", "halved hole", "large hole", "split", "through split", "wide split",
        "break", "tear", "tear to the border", "bite", "crack",
    ],
)  # fmt: skip
def test_an_opening_is_one_hole_whatever_the_model(outline, at_edge, level):
    findings = inspect_image(Network(), drawn(outline, level=level))
    assert [(region.type, region.at_edge) for region in findings.regions] == [("hole", at_edge)]
    assert findings.fault is None


@pytest.mark.parametrize("light", [1, 1 / 3])
def test_a_black_hole_needs_no_edge_in_view(light):
    image = cv2.convertScaleAbs(drawn(disc(300, 100, 12), edges=False), alpha=light)
    assert len(holes(inspect_image(Network(), image))) == 1


def test_an_opening_replaces_a_mark_of_another_type():
    network = Network("stain", [np.s_[86:114, 286:314]])
    (region,) = inspect_image(network, drawn(disc(300, 100, 24))).regions
    assert region.type == "hole"


def test_scale_that_the_network_calls_a_hole_is_an_unknown_defect():
    image = cv2.circle(drawn(), (300, 100), 14, 38, -1)
    (region,) = inspect_image(Network("hole", [np.s_[82:118, 282:318]]), image).regions
    assert region.type == "unknown"


def test_a_shadow_with_a_soft_rim_is_no_opening():
    shade = cv2.GaussianBlur(cv2.circle(np.ones((256, 800)), (300, 100), 24, 0, -1), (0, 0), 7)
    assert not inspect_image(Network(), (drawn() * shade).astype(np.uint8)).regions


def test_a_backlit_strip_has_its_edges_and_no_fault(steel):
    findings = inspect_image(steel, drawn(level=WHITE))
    assert findings.strip_columns == pytest.approx((LEFT, RIGHT), abs=3)
    assert (findings.fault, holes(findings)) == (None, [])


def test_a_black_spot_in_front_of_a_backlight_is_no_hole(steel):
    image = cv2.circle(drawn(level=WHITE), (300, 100), 14, DARK, -1)
    assert not holes(inspect_image(steel, image))


@pytest.mark.parametrize(("option", "count"), [([], 0), (["--backlit"], 1)])
def test_with_no_edge_a_backlight_must_be_set(tmp_path, option, count):
    write_image(tmp_path / "a.png", drawn(disc(300, 100, 20), level=WHITE, edges=False))
    main(["inspect", str(tmp_path / "a.png"), "--out", str(tmp_path / "out"), *option])
    (entry,) = json.loads((tmp_path / "out" / "results.json").read_bytes())["images"]
    assert [defect["type"] for defect in entry["defects"]].count("hole") == count


def test_a_dark_hole_is_found_if_a_set_backlight_has_failed():
    (findings,) = followed(drawn(disc(300, 100, 20), edges=False), backlit=True)
    assert len(holes(findings)) == 1


def test_a_backlight_is_remembered_when_the_strip_fills_the_view():
    narrow = drawn(level=WHITE, frames=3)
    wide = drawn(disc(300, 400, 20), level=WHITE, frames=2, edges=False)
    assert [len(holes(each)) for each in followed(np.vstack([narrow, wide]))] == [0, 0, 0, 0, 1]


@pytest.mark.parametrize("row", range(250, 263, 2))
def test_a_small_hole_is_found_at_any_phase(row):
    assert any(map(holes, followed(drawn(disc(300, row, 10), frames=2))))


@pytest.mark.parametrize("edges", [slice(None), slice(400)], ids=["both edges", "one edge"])
def test_a_strip_that_wanders_has_no_bite(edges):
    image = drawn(frames=12)
    shifts = np.round(20 * np.sin(np.arange(len(image)) / 480)).astype(int)
    image = np.array([np.roll(row, shift) for row, shift in zip(image, shifts, strict=True)])
    assert not any(map(holes, followed(np.ascontiguousarray(image[:, edges]))))


def tongue(level, length, *outlines):
    """Returns four frames with a round head that starts at row 300."""
    image = drawn(*outlines, level=level, frames=4)
    steel = np.zeros_like(image)
    cv2.ellipse(steel, (400, 300 + length), (300, length), 0, 0, 360, 1, -1)
    steel[300 + length :] = 1
    return np.where(steel, image, level).astype(np.uint8)


@pytest.mark.parametrize("level", [DARK, WHITE])
@pytest.mark.parametrize("length", [40, 150, 400])
@pytest.mark.parametrize("order", [1, -1], ids=["head", "tail"])
def test_a_curved_end_is_no_hole(level, length, order):
    image = np.ascontiguousarray(tongue(level, length)[::order])
    assert not any(map(holes, followed(image)))
    assert not holes(inspect_image(Network(), image))


@pytest.mark.parametrize("outline", [disc(400, 330, 16), box(400, 280, 8, 120)])
def test_an_opening_at_a_head_is_a_hole(outline):
    assert [len(holes(each)) for each in followed(tongue(DARK, 100, outline))] == [0, 1, 0, 0]


def test_scenes_do_not_depend_on_which_frame_is_asked_for_first():
    frames = np.split(drawn(box(90, 300, 35, 600), frames=4), 4)
    queue = SceneQueue(SceneFollower())
    results = [queue.add(frame, adjoins=True) for frame in frames]
    backwards = [inspect_scene(Network(), result()) for result in reversed(results)]
    assert [len(holes(each)) for each in backwards] == [1, 1, 1, 0]


def test_a_real_plate_has_no_hole(real_data, steel):
    for name in ("2.jpg", "8.jpg", "17.jpg"):
        findings = inspect_image(steel, read_image(real_data / "new-lines" / "plate" / name))
        assert (findings.fault, holes(findings)) == (None, [])


def test_real_notches_are_at_the_edge_and_punched_holes_are_not(real_data, steel):
    images = map(read_image, list_images(real_data / "new-lines" / "gc10"))
    found = [hole.at_edge for image in images for hole in holes(inspect_image(steel, image))]
    assert sorted(found) == [False] * 4 + [True] * 4


def test_a_folder_of_unrelated_real_frames_has_no_tear(real_data):
    follower = SceneFollower(is_played=True)
    for path in list_images(real_data / "severstal" / "unlabelled"):
        assert not holes(inspect_scene(Network(), follower.read(read_image(path))))


def test_steel_that_starts_with_a_frame_is_inspected_whole():
    image = cv2.circle(drawn(frames=2), (300, 400), 6, 255, -1)
    image[:256] = DARK
    assert followed(image)[1].strip_px == pytest.approx(256 * (RIGHT - LEFT), rel=0.02)


def test_the_network_sees_the_rows_before_a_mark_at_the_border():
    class SureOfWholeMarks(Network):
        def predict_between(self, image, *_):
            maps = super().predict_between(image)
            is_marked = image > 200
            maps.defect[is_marked] = 100 if is_marked[0].any() else 255
            return maps

    follower = SceneFollower()
    first, second = np.split(cv2.circle(drawn(frames=2), (300, 258), 10, 230, -1), 2)
    follower.read(first)
    assert not inspect_image(SureOfWholeMarks(), second).regions
    assert len(inspect_scene(SureOfWholeMarks(), follower.read(second)).regions) == 1


def test_a_grey_hole_is_still_reported_in_an_image_that_is_out_of_focus():
    image = cv2.GaussianBlur(cv2.circle(drawn(edges=False), (300, 100), 24, 50, -1), (0, 0), 4)
    findings = inspect_image(Network("hole", [np.s_[78:122, 278:322]]), image)
    assert (findings.fault.fault, len(holes(findings))) == (Fault.OUT_OF_FOCUS, 1)


@pytest.mark.parametrize("width", [6, 40])
def test_a_split_is_no_edge_where_the_light_fades_towards_a_side(width):
    image = drawn(box(400, 30, width, 400), frames=2, edges=False)
    light = np.clip(np.arange(image.shape[1]) / 300, 0.25, 1)
    findings = followed((image * light).astype(np.uint8))
    assert [each.strip_columns[0] for each in findings] == [0, 0]
    assert [len(holes(each)) for each in findings] == [1, 1]


@pytest.mark.parametrize("has_split", [True, False])
def test_a_backlit_split_is_found_though_it_runs_into_overexposed_steel(has_split):
    image = drawn(*[box(400, 20, 8, 236)] if has_split else [], level=WHITE)
    rows, columns = np.indices(image.shape)
    glare = 300 * np.exp(-(((rows - 256) / 50) ** 2) - ((columns - 400) / 120) ** 2)
    (findings,) = followed(np.minimum(image + glare, np.maximum(image, WHITE)).astype(np.uint8))
    tops = [hole.box.top for hole in holes(findings)]
    assert tops == ([pytest.approx(20, abs=2)] if has_split else [])
