import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from inspector.domain.findings import Findings, Region
from inspector.domain.joining import Joiner
from inspector.domain.pixels import Box


def frame(*marks, shape=(100, 200)):
    regions = tuple(
        Region(name, 1, 0.9, box, np.ones((box.height, box.width), bool), box.width * box.height)
        for name, box in marks
    )
    return Findings(shape, shape[0] * shape[1], (0, shape[1]), regions)


def test_a_mark_across_three_frames_is_one_defect():
    joiner = Joiner()
    joiner.add(frame(("scratches", Box(50, 80, 60, 100))))
    joiner.add(frame(("linear", Box(52, 0, 54, 100))))
    (track,) = joiner.add(frame(("scratches", Box(50, 0, 60, 30))))
    assert (track.id, track.type, track.box, track.area_px) == (
        1,
        "scratches",
        Box(50, 80, 60, 230),
        700,
    )


def test_nothing_is_joined_across_a_gap():
    joiner = Joiner()
    joiner.add(frame(("pit", Box(50, 80, 60, 100))))
    joiner.cut()
    assert joiner.add(frame(("pit", Box(50, 0, 60, 30))))[0].id == 2


def test_two_arms_that_meet_become_one_defect():
    joiner = Joiner()
    joiner.add(frame(("oil", Box(10, 50, 20, 100)), ("oil", Box(80, 50, 90, 100))))
    (track,) = joiner.add(frame(("oil", Box(10, 0, 90, 10))))
    assert (track.id, track.absorbed, track.area_px) == (1, [2], 1800)


def test_a_holes_mistyped_tip_is_part_of_the_hole():
    joiner = Joiner({"hole"})
    joiner.add(frame(("inclusion", Box(50, 96, 70, 100))))
    (track,) = joiner.add(frame(("hole", Box(40, 0, 80, 30))))
    assert (track.id, track.type, track.critical) == (1, "hole", True)


def test_a_hole_at_the_end_of_a_long_stain_is_a_defect_of_its_own():
    joiner = Joiner({"hole"})
    joiner.add(frame(("oil", Box(0, 0, 100, 100))))
    (track,) = joiner.add(frame(("hole", Box(40, 0, 60, 20))))
    assert (track.id, track.type) == (2, "hole")


@given(arrays(bool, (9, 7)), st.integers(1, 4))
def test_cutting_a_picture_into_frames_changes_no_defect(blocks, block_rows):
    # Solid columns of blocks, further apart than the joiner's slack.
    picture = np.kron(np.insert(blocks, range(7), False, axis=1), np.ones((10, 10), np.uint8))

    def boxes(part):
        stats = cv2.connectedComponentsWithStats(part)[2][1:].tolist()
        return [Box(x, y, x + width, y + height) for x, y, width, height, _ in stats]

    joiner, tracks = Joiner(), set()
    for top in range(0, len(picture), 10 * block_rows):
        part = picture[top : top + 10 * block_rows]
        tracks.update(joiner.add(frame(*(("pit", box) for box in boxes(part)), shape=part.shape)))
    assert sorted(track.box for track in tracks) == sorted(boxes(picture))
