"""The cover of an ignored lane, judged by the image that it leaves."""

import cv2
import numpy as np
import pytest

from inspector.domain.findings import Findings, Region
from inspector.domain.pixels import Box
from inspector.vision.ignored_lanes import LaneCover, without_lanes

FRAMES = 12
ROWS = np.arange(256 * FRAMES)[:, None]
COLUMNS = np.arange(400)
STEEL = 130
BACKGROUNDS = [6, 25, 245]


def scene(background, edge):
    """Strip between the column `edge` and the column 300 beyond it."""
    grey = np.where((edge <= COLUMNS) & (edge + 300 > COLUMNS), STEEL, background)
    noise = np.random.default_rng(0).normal(0, 1.5, (len(ROWS), len(COLUMNS)))
    return np.clip(grey + noise, 0, 255).astype(np.uint8)


def covered(image, lane):
    image = image.copy()
    cover = LaneCover(lane)
    for frame in np.split(image, FRAMES):
        cover.cover(frame)
    return image


def is_steel(image, background):
    return np.abs(image.astype(int) - STEEL) < abs(STEEL - background) / 2


@pytest.mark.parametrize("background", BACKGROUNDS)
@pytest.mark.parametrize("stuck_grey", [None, 2, 255])
@pytest.mark.parametrize(("lane", "stuck"), [((30, 70), (45, 55)), ((0, 60), (0, 12))])
def test_an_edge_that_wanders_through_the_lane_stays_one_edge(background, stuck_grey, lane, stuck):
    edge = (50 + 30 * np.sin(ROWS / 400)).astype(int)
    image = scene(background, edge)
    if stuck_grey is not None:
        image[:, slice(*stuck)] = stuck_grey
    steel = is_steel(covered(image, lane), background)[:, :200].astype(np.uint8)
    steel = cv2.medianBlur(steel, 3)
    assert np.abs(np.diff(steel.astype(int))).sum(axis=1).max() == 1
    assert np.abs(steel.argmax(axis=1) - edge[:, 0]).max() <= 12


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_openings_keep_their_size_and_level_beside_dead_columns(background):
    image = scene(background, edge=50)
    image[1024:1800, 182:188] = background  # A split that starts at a frame's border.
    cv2.circle(image, (215, 2560), 5, background, -1)
    expected = ~is_steel(image, background)
    image[:, 195:200] = 2
    image[:, 200:205] = 255
    result = covered(image, (170, 230))
    assert np.array_equal(~is_steel(result, background), expected)
    assert np.median(result[:, 170:230][expected[:, 170:230]]) == pytest.approx(background, abs=4)


@pytest.mark.parametrize("before", [25, 45])
def test_stuck_columns_are_no_opening_when_brighter_steel_comes(before):
    image = scene(6, edge=50)
    image[:1024] = before
    image[:, 195:205] = 14
    assert is_steel(covered(image, (190, 210)), 6)[1024:, 190:210].all()


def test_only_the_part_of_a_mark_outside_the_lane_counts():
    def region(kind, left, right):
        mask = np.ones((10, right - left), bool)
        return Region(kind, 1, 0.9, Box(left, 0, right, 10), mask, mask.size)

    regions = (region("pit", 98, 122), region("scratches", 50, 150), region("hole", 105, 115))
    findings = without_lanes(Findings((10, 400), 3000, (0, 300), regions), [(100, 120)], [])
    assert [(each.type, each.area_px) for each in findings.regions] == [
        ("scratches", 800),
        ("hole", 100),
    ]
    assert findings.strip_px == 2800
