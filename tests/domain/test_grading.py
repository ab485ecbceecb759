import pytest

from inspector.domain.findings import area_percent
from inspector.domain.grading import grade


@pytest.mark.parametrize(
    ("percent", "expected"),
    [(0, "A"), (0.5, "A"), (0.51, "B"), (2, "B"), (2.01, "reject"), (None, "ungraded")],
)
def test_default_grades(percent, expected):
    assert grade(percent) == expected


def test_a_station_names_its_own_grades():
    assert grade(0.1, {"second": 3, "prime": 1}) == "prime"


def test_area_is_a_share_of_the_strip_and_unknown_without_any():
    assert area_percent(3_276, 32_768) == pytest.approx(10, abs=0.01)
    assert area_percent(0, 0) is None
