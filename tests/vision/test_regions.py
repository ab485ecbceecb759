import numpy as np
import pytest

from inspector.domain.pixels import Box
from inspector.vision.card import DefectType, ModelCard
from inspector.vision.model import Maps
from inspector.vision.regions import find_regions, stands_out

CARD = ModelCard(
    name="x",
    types=(
        DefectType(name="stain", threshold=0.8),
        DefectType(name="hole", threshold=0.6, min_contrast=0.65),
    ),
    min_area_px=16,
    align_px=2,
    reach_px=2,
)


def regions(*marks, shape=(100, 100), card=CARD):
    planes = np.zeros((4, 50, 50), np.uint8)
    for box, *values in marks:
        planes[(slice(None), *box.slices)] = np.array(values)[:, None, None]
    return find_regions(Maps(2, *planes), planes[0] > 0, shape, card)


def test_a_region_is_in_pixels_and_ends_with_the_image():
    (region,) = regions((Box(40, 10, 50, 15), 255, 2, 204, 3), shape=(100, 99))
    assert (region.type, region.severity, region.box, region.area_px) == (
        "hole",
        3,
        Box(80, 20, 99, 30),
        190,
    )
    assert region.confidence == pytest.approx(0.8)


def test_a_mark_needs_evidence_from_its_size_or_from_its_certainty():
    card = CARD.model_copy(update={"types": (DefectType(name="stain", min_evidence=300),)})
    small_and_doubtful = (Box(0, 0, 4, 4), 200, 1, 255, 1)
    small_and_sure = (Box(10, 0, 14, 4), 255, 1, 255, 1)
    large_and_doubtful = (Box(20, 0, 30, 10), 200, 1, 255, 1)
    found = regions(small_and_doubtful, small_and_sure, large_and_doubtful, card=card)
    assert [region.box.left for region in found] == [20, 40]
    assert found[1].evidence == pytest.approx(400 * np.log(200 / 55), rel=0.02)


def test_each_type_has_its_own_threshold_and_specks_are_dropped():
    found = regions(
        (Box(0, 0, 5, 5), 180, 1, 255, 1),
        (Box(10, 0, 15, 5), 180, 2, 255, 1),
        (Box(20, 0, 21, 3), 255, 2, 255, 1),
    )
    assert [region.box.left for region in found] == [20]


@pytest.mark.parametrize(
    ("certainty", "expected"), [(250, {"hole": 100, "stain": 6300}), (150, {"stain": 6400})]
)
def test_a_hole_in_a_stain_is_kept_if_it_is_plain(certainty, expected):
    found = regions(
        (Box(0, 0, 40, 40), 255, 1, 255, 1), (Box(10, 10, 15, 15), 255, 2, certainty, 3)
    )
    assert {region.type: region.area_px for region in found} == expected


@pytest.mark.parametrize(("cells", "grey", "kept"), [(6, 10, True), (6, 60, False), (12, 60, True)])
def test_a_small_hole_has_to_be_black(cells, grey, kept):
    (region,) = regions((Box(20, 20, 20 + cells, 20 + cells), 255, 2, 255, 3))
    image = np.full((100, 100), 100, np.uint8)
    image[region.box.slices] = grey
    assert stands_out(region, image, CARD) == kept
