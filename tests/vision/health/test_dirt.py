import functools

import numpy as np
import pytest

from inspector.imaging.files import read_image
from inspector.vision.health.dirt import BLOCK_ROWS, MAX_COIL_M, DirtMonitor
from inspector.vision.inspection import check_image
from tests.vision.health.images import COLUMNS, lit, steel, without

DIRT = (300, 306)


@functools.cache
def seen(number, streak=None, share=0.85, narrow=False):
    image = lit(steel(number), share, slice(*streak)) if streak else steel(number)
    return check_image(without(image, columns=slice(0, 400)) if narrow else image)


def run(monitor, *coils, first_key=1, frames=4):
    """Each coil is the options of `seen`. Returns the warning after each frame."""
    warnings = []
    for key, options in enumerate(coils, first_key):
        for number in range(frames):
            monitor.add(seen(number % 4, **options), key, run_m=0)
            warnings.append(monitor.warning)
    return warnings


def new_monitor():
    return DirtMonitor(COLUMNS, 0.5, ())


def dirty_monitor():
    monitor = new_monitor()
    run(monitor, *[{"streak": DIRT}] * 4)
    return monitor


@pytest.mark.parametrize("share", [0.85, 1.2])
def test_a_streak_is_reported_once_it_has_stayed_through_three_coils(share):
    warnings = run(new_monitor(), *[{"streak": DIRT, "share": share}] * 4)
    assert not any(warnings[:12])
    assert "column 302 from coil to coil, 151 mm" in warnings[12].text


@pytest.mark.parametrize(
    "coils",
    [
        [{}] * 5,
        [{"streak": DIRT}, {"streak": DIRT}, {}, {"streak": DIRT}, {"streak": DIRT}, {}],
        [{"streak": (first, first + 6)} for first in range(300, 350, 10)],
        [{"streak": (400, COLUMNS), "share": 0.75}] * 5,
    ],
    ids=["clean", "not in every coil", "moves with the strip", "step of the sensor"],
)
def test_other_things_are_no_dirt(coils):
    assert not any(run(new_monitor(), *coils))


def test_one_long_scratched_coil_is_no_dirt():
    assert not any(run(new_monitor(), {"streak": DIRT}, frames=200))


def test_a_line_with_no_coil_ids_gets_the_warning_too():
    monitor = new_monitor()
    for number in range(200):
        monitor.add(seen(number % 4, DIRT), coil=1, run_m=number * MAX_COIL_M / 40)
    assert monitor.warning


def test_the_warning_clears_within_the_coil_in_which_the_camera_is_cleaned():
    warnings = run(dirty_monitor(), {}, first_key=5, frames=2 * BLOCK_ROWS // 256 + 1)
    assert all(warnings[:-1])
    assert warnings[-1] is None


def test_a_coil_that_does_not_reach_the_streak_does_not_clear_it():
    assert all(run(dirty_monitor(), *[{"narrow": True}] * 4, first_key=5))


def test_many_streaks_are_one_warning():
    monitor = new_monitor()

    for number in range(8):
        image = lit(steel(number), 0.8, np.r_[200:204, 300:304, 500:504])
        monitor.add(check_image(image), coil=number // 2, run_m=0)
    assert monitor.warning.text.endswith("There are 3 such streaks.")


def test_the_real_streak_is_found_among_weak_pixels(real_data):
    monitor = DirtMonitor(2048, 0.5, ())
    for coil, path in enumerate(sorted(real_data.glob("new-lines/gc10/images/img_01_*"))):
        monitor.add(check_image(read_image(path)), coil, run_m=0)
    assert [streak.first for streak in monitor.streaks if streak.is_reported] == [1832]
