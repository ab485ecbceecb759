import numpy as np
import pytest

from training.data import openings
from training.data.targets import FULL_WEIGHT, GREY, TYPE, WEIGHT

HOLE = 3
STAIN = 2


def clean_steel():
    return np.tile(np.array([120, 0, 0, FULL_WEIGHT], np.uint8), (128, 192, 1))


def test_holes_and_bites_have_the_level_of_the_background():
    background = np.full((128, 192), 10, np.float32)
    bite_count = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        planes = clean_steel()
        openings.add_edge(planes, HOLE, background, rng)
        bite_count += (planes[..., TYPE] == HOLE).any()
        openings.add_hole(planes, HOLE, background, rng)
        hole = planes[..., TYPE] == HOLE
        if hole.any():
            assert planes[..., GREY][hole].min() <= 12
    assert bite_count >= 5


@pytest.mark.parametrize("seed", range(5))
def test_a_stain_lets_the_steel_show_and_teaches_only_its_type(seed):
    planes = clean_steel()
    openings.add_stain(planes, STAIN, np.random.default_rng(seed))
    stain = planes[..., TYPE] == STAIN
    assert 40 < planes[..., GREY][stain].min() < 115
    assert not planes[..., WEIGHT][stain].any()
