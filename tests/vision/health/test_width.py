import pytest

from inspector.domain.faults import Fault
from inspector.vision.health.width import expected_width_mm, judge_width


@pytest.mark.parametrize(
    ("edges_mm", "expected_mm", "fault"),
    [
        ((100, 700), 600, None),
        ((100, 690), 600, None),
        ((100, 500), None, None),
        ((100, 560), 600, Fault.WRONG_WIDTH),
        ((100, 740), 600, Fault.WRONG_WIDTH),
        ((0, 800), 1250, None),
        ((0, 600), 1250, Fault.WRONG_WIDTH),
        ((0, 0), 600, None),
    ],
)
def test_the_width_in_a_view_of_800_mm(edges_mm, expected_mm, fault):
    found = judge_width(edges_mm, (0, 800), expected_mm)
    assert (found.fault if found else None) is fault


@pytest.mark.parametrize(
    ("readings", "width_mm"),
    [
        ({"Strip_Width": 900.0}, 900),
        ({}, 600),
        ({"strip_width": 0.0}, 600),
        ({"strip_width": "?"}, 600),
    ],
)
def test_a_usable_reading_comes_before_the_setting(readings, width_mm):
    assert expected_width_mm(readings, 600) == width_mm
