"""The references follow a change of exposure, and still show every fault."""

import math
from functools import partial

import pytest

from inspector.domain.faults import Fault
from inspector.vision.health.exposure_change import FOLLOWED_FRAMES
from tests.vision.health.images import blurred, lit
from tests.vision.health.test_monitor import LANE, Camera, is_quiet

BRIGHT = 1.5


def exposed(share):
    return partial(lit, share=BRIGHT * share)


def fault_of(results):
    return results[-1].gap and results[-1].gap.fault


@pytest.fixture
def camera():
    camera = Camera()
    assert is_quiet(camera.run(34, exposed(1)))
    return camera


def test_a_shorter_exposure_is_a_fault_only_if_nobody_set_it(camera):
    assert fault_of(camera.run(4, exposed(0.42))) is Fault.BAD_LIGHT
    camera.monitor.expect_brightening(math.log(0.42))
    assert is_quiet(camera.run(6, exposed(0.42)))


def test_frames_from_before_the_change_and_a_restart_do_no_harm(camera):
    camera.monitor.expect_brightening(math.log(0.42))
    camera.restart()
    assert is_quiet(camera.run(5, exposed(1)) + camera.run(20, exposed(0.42)))


def test_a_change_that_is_undone_is_quiet_and_leaves_the_old_reference(camera):
    camera.monitor.expect_brightening(math.log(0.4))
    camera.run(3, exposed(0.4))
    camera.monitor.expect_brightening(-math.log(0.4))
    assert is_quiet(camera.run(5, exposed(0.4)) + camera.run(5, exposed(1)))
    assert fault_of(camera.run(FOLLOWED_FRAMES // 2, exposed(0.4))) is Fault.BAD_LIGHT


def test_a_lamp_that_fails_after_a_longer_exposure_is_found():
    camera = Camera()
    camera.run(34, exposed(0.5))
    camera.monitor.expect_brightening(math.log(2))
    assert is_quiet(camera.run(FOLLOWED_FRAMES, exposed(1)))
    assert fault_of(camera.run(4, exposed(0.42))) is Fault.BAD_LIGHT


@pytest.mark.parametrize(
    ("set_share", "change", "fault"),
    [
        (0.95, exposed(0.4), Fault.BAD_LIGHT),
        (0.15, exposed(0.15), Fault.BAD_LIGHT),
        (0.6, lambda image: lit(exposed(0.6)(image), 0.45, LANE), Fault.BAD_LIGHT),
        (0.6, lambda image: blurred(exposed(0.6)(image), 2), Fault.OUT_OF_FOCUS),
    ],
    ids=["dim lamp", "far too short", "dim lane", "blur"],
)
def test_a_change_hides_no_fault(camera, set_share, change, fault):
    camera.monitor.expect_brightening(math.log(set_share))
    assert fault_of(camera.run(8, change)) is fault
