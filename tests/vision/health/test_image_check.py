"""The faults that one image proves."""

import json

import cv2
import numpy as np
import pytest

from inspector.cli import main
from inspector.domain.faults import Fault
from inspector.imaging.files import list_images, read_image, write_image
from inspector.vision.inspection import check_image, inspect_image
from tests.vision.health.images import blurred, filmed, holed, lit, with_noise, without
from tests.vision.health.images import steel as clean

LANE = slice(400, 520)


def fault_of(image):
    fault = check_image(image).fault
    return fault.fault if fault else None


@pytest.mark.parametrize(
    ("image", "fault"),
    [
        (clean(0), None),
        (lit(clean(0), 0.5), None),
        (holed(clean(0)), None),
        (lit(clean(0), 0.05), Fault.NO_STRIP),
        (lit(clean(0), 3), Fault.SATURATED),
        (cv2.GaussianBlur(clean(0), (0, 0), 6), Fault.OUT_OF_FOCUS),
        (lit(clean(0), 0.3, LANE), Fault.BAD_LIGHT),
        (lit(clean(0), 3, LANE), Fault.BAD_LIGHT),
        (without(clean(0), columns=LANE)[:32], None),
        (without(clean(0), slice(60, None), LANE), None),
        (np.full((256, 800), 120, np.uint8), None),
        (with_noise(np.full((256, 800), 120)), None),
    ],
    ids=[
        "clean", "dim", "hole", "dark", "white", "blur", "dark lane", "white lane",
        "hole in a short image", "start of a slit", "flat", "noise only",
    ],
)  # fmt: skip
def test_what_one_image_proves(image, fault):
    assert fault_of(image) is fault


def test_a_dark_lane_is_no_hole_but_a_hole_beside_it_is(steel):
    findings = inspect_image(steel, without(holed(clean(0)), columns=LANE))
    assert findings.fault.fault is Fault.BAD_LIGHT
    assert [(region.type, region.box.right < LANE.start) for region in findings.regions] == [
        ("hole", True)
    ]


@pytest.mark.parametrize("shape", [(1, 1), (3, 800), (16, 96), (64, 96), (13, 128), (300, 129)])
def test_an_image_of_any_size_can_be_checked(shape):
    assert (
        fault_of(
            np.ascontiguousarray(np.tile(clean(0)[:, 200:600], (2, 2))[: shape[0], : shape[1]])
        )
        is None
    )


def test_inspect_does_not_grade_an_overexposed_image(tmp_path, capsys):
    write_image(tmp_path / "white.png", lit(clean(0), 2.2))
    main(["inspect", str(tmp_path / "white.png"), "--out", str(tmp_path / "out")])
    (entry,) = json.loads((tmp_path / "out" / "results.json").read_bytes())["images"]
    assert (entry["grade"], entry["fault"], entry["defects"]) == ("ungraded", "saturated", [])
    assert "Not inspected: 1" in capsys.readouterr().out


def test_real_smooth_steel_is_in_focus_until_it_is_blurred(real_data):
    images = [read_image(path) for path in list_images(real_data / "new-lines" / "gc10")]
    assert [fault_of(image) for image in images] == [None] * 12
    faults = [fault_of(cv2.GaussianBlur(image, (0, 0), 6)) for image in images]
    assert faults == [Fault.OUT_OF_FOCUS] * 12


def test_a_blur_is_found_under_sensor_noise(real_data):
    images = [read_image(path) for path in list_images(real_data / "severstal" / "val")]
    faults = [fault_of(blurred(image, 6)) for image in images]
    assert faults.count(Fault.OUT_OF_FOCUS) >= 0.8 * len(images)


@pytest.mark.parametrize("noise", [0, 1, 3, 5])
@pytest.mark.parametrize("quality", [70, 90, 100, None])
def test_a_blur_is_found_under_noise_and_jpeg(noise, quality):
    assert fault_of(filmed(clean(0), noise, quality)) is None
    assert fault_of(filmed(clean(0), noise, quality, blur=6)) is Fault.OUT_OF_FOCUS


@pytest.mark.parametrize(("noise", "quality"), [(2, 70), (3, 90), (5, 70)])
def test_real_smooth_steel_shows_a_blur_under_noise_and_jpeg(real_data, noise, quality):
    images = [read_image(path)[:512] for path in list_images(real_data / "new-lines" / "gc10")]
    assert [fault_of(filmed(image, noise, quality)) for image in images] == [None] * 12
    faults = [fault_of(filmed(image, noise, quality, blur=6)) for image in images]
    assert faults.count(Fault.OUT_OF_FOCUS) >= 11
