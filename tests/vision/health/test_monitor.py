"""The faults that show only from frame to frame."""

import cv2
import msgspec
import numpy as np
import pytest

from inspector.domain.faults import Fault
from inspector.imaging.files import list_images, read_image
from inspector.simulation.line import SimulatedLine
from inspector.vision.health.monitor import CameraMonitor
from inspector.vision.health.reference import CameraReference
from inspector.vision.inspection import check_image, inspect_image
from tests.vision.health.images import FRAME_M, blurred, filmed, holed, lit, without
from tests.vision.health.images import steel as clean

LANE = slice(400, 520)
SIDE = slice(560, None)
FAULTS = {
    "blur": (lambda image: blurred(image, 2), Fault.OUT_OF_FOCUS),
    "blurred lane": (lambda image: blurred(image, 6, LANE), Fault.OUT_OF_FOCUS),
    "dim": (lambda image: lit(image, 0.3), Fault.BAD_LIGHT),
    "dim lane": (lambda image: lit(image, 0.45, LANE), Fault.BAD_LIGHT),
    "dim side": (lambda image: lit(image, 0.45, SIDE), Fault.BAD_LIGHT),
    "dark side": (lambda image: without(image, columns=SIDE), Fault.BAD_LIGHT),
    "stray light": (lambda image: lit(image, 1, LANE, stray=85), Fault.BAD_LIGHT),
}


class Camera:
    """It feeds frames to a monitor."""

    def __init__(self, **options):
        self.options = options
        self.monitor = CameraMonitor(0.5, ["hole"], **options)
        self.number = 0
        self.coil = 1

    def show(self, image, model=None, **details):
        findings = inspect_image(model, image) if model else check_image(image)
        run_m = self.number * FRAME_M
        self.number += 1
        return self.monitor.check(
            findings, coil=self.coil, run_m=run_m, length_m=FRAME_M, **details
        )

    def run(self, count, change=lambda image: image, **details):
        return [self.show(change(clean(self.number)), **details) for _ in range(count)]

    def restart(self):
        saved = msgspec.json.encode(self.monitor.reference)
        reference = msgspec.json.decode(saved, type=CameraReference)
        self.monitor = CameraMonitor(0.5, ["hole"], reference, **self.options)


def is_quiet(results):
    return not any(result.gap or result.tear or result.warning for result in results)


def tears(results):
    return [result.tear.from_run_m / FRAME_M for result in results if result.tear]


def narrower(image):
    return without(without(image, columns=slice(0, 160)), columns=slice(640, None))


@pytest.fixture
def camera():
    camera = Camera()
    assert is_quiet(camera.run(16))
    return camera


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_a_gap_from_its_first_frame_until_it_ends(camera, name):
    change, fault = FAULTS[name]
    gaps = [result.gap for result in camera.run(6, change) if result.gap]
    assert len(gaps) >= 4
    assert {gap.fault for gap in gaps} == {fault}
    assert 15 <= round(gaps[0].from_run_m / FRAME_M) <= 16
    assert gaps[-1].from_run_m == pytest.approx(21 * FRAME_M)
    assert not any(result.gap for result in camera.run(4))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_outlasts_time_a_new_coil_and_a_restart(camera, name):
    change, _ = FAULTS[name]
    camera.run(40, change)
    camera.coil += 1
    assert all(result.gap for result in camera.run(4, change, near_coil_boundary=True))
    camera.restart()
    assert all(result.gap for result in camera.run(4, change))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_began_while_the_station_was_down_is_found(camera, name):
    camera.restart()
    assert camera.run(4, FAULTS[name][0])[-1].gap.from_run_m <= 19 * FRAME_M


@pytest.mark.parametrize("name", ["blur", "blurred lane", "dim"])
def test_a_fault_that_begins_with_a_new_coil_is_found(camera, name):
    change, fault = FAULTS[name]
    camera.coil += 1
    assert camera.run(6, change, near_coil_boundary=True)[-1].gap.fault is fault


@pytest.mark.parametrize("name", ["dim", "dark side"])
def test_a_person_can_accept_a_changed_view(camera, name):
    change, _ = FAULTS[name]
    assert camera.run(6, change)[-1].gap
    camera.monitor.accept_current_view()
    assert is_quiet(camera.run(20, change))


def test_accepting_a_view_cannot_hide_a_strong_blur(camera):
    camera.monitor.accept_current_view()
    results = camera.run(3, lambda image: cv2.GaussianBlur(image, (0, 0), 6))
    assert all(result.gap for result in results)


@pytest.mark.parametrize(
    "change",
    [
        lambda image, part: lit(image, 1 - 0.7 * part),
        lambda image, part: lit(image, 1 - 0.95 * part, SIDE),
        lambda image, part: blurred(image, 0.1 + 3 * part),
    ],
    ids=["lamp", "side", "focus"],
)
def test_a_slow_decline_warns_first_and_ends_as_a_gap(camera, change):
    camera.run(20)
    results = [camera.show(change(clean(n), n / 100)) for n in range(100)]
    first = next(result for result in results if not is_quiet([result]))
    assert (first.gap, first.tear) == (None, None)
    assert results[-1].gap


def test_a_lamp_that_fades_over_many_coils_warns_and_then_fails(camera):
    results = []
    for coil in range(45):
        camera.coil += 1
        share = 0.96 ** max(coil - 12, 0)
        results += camera.run(12, lambda image, share=share: lit(image, share))
    first = next(result for result in results if not is_quiet([result]))
    assert first.gap is None
    assert results[-1].gap.fault is Fault.BAD_LIGHT


def test_a_hole_in_the_lit_part_is_believed_and_a_dark_lane_is_not(camera, steel):
    camera.run(4, lambda image: lit(image, 0.45, LANE))
    image = holed(holed(lit(clean(20), 0.45, LANE)), (460, 128))
    assert len(inspect_image(steel, image).regions) >= 2
    (hole,) = camera.show(image, steel).regions
    assert (hole.type, hole.box.right < LANE.start) == ("hole", True)


def test_a_large_hole_is_not_a_fault(camera):
    image = cv2.circle(np.vstack([clean(16), clean(17)]), (400, 256), 150, 7, -1)
    assert is_quiet([*map(camera.show, np.split(image, 2)), *camera.run(3)])


def test_the_simulators_coils_and_defects_are_no_fault():
    line = SimulatedLine(3, columns=800, coil_length_m=20 * FRAME_M, defect_rate=10)
    camera = Camera()
    results = []
    for number in range(160):
        camera.coil = number // 20
        results.append(camera.show(line.image(number)))
    assert is_quiet(results)
    assert tuple(results[-1].chart_values) == ("brightness", "sharpness", "texture")


@pytest.mark.parametrize("late_frames", [-7, 0, 7])
def test_a_darker_narrower_coil_may_be_announced_early_or_late(late_frames):
    camera = Camera(boundary_delay_m=1.0)
    results = []
    for number in range(50):
        announced = number - 20 - late_frames
        camera.coil = 1 if announced < 0 else 2
        image = clean(number)
        if number >= 20:
            top = 100 if number == 20 else 0
            image[top:] = narrower(lit(image, 0.45))[top:]
        results.append(camera.show(image, near_coil_boundary=0 <= announced <= 8))
    assert is_quiet(results)


@pytest.mark.parametrize(("frames", "quiet_frames"), [(3, 3), (12, 7)])
def test_with_no_announcement_a_delayed_fault_reaches_back(frames, quiet_frames):
    camera = Camera(boundary_delay_m=1.0)
    camera.run(16)
    results = camera.run(frames, lambda image: narrower(lit(image, 0.4))) + camera.run(2)
    assert is_quiet(results[:quiet_frames])
    assert results[quiet_frames].gap.from_run_m == pytest.approx(15 * FRAME_M)
    assert tears(results) == pytest.approx([16])


@pytest.mark.parametrize("good_frames", [1, 5, 30])
def test_a_lost_edge_is_a_tear_with_no_warm_up(good_frames):
    camera = Camera(is_played=True)
    results = camera.run(good_frames) + camera.run(1, lambda image: without(image, columns=SIDE))
    assert tears(results + camera.run(3)) == pytest.approx([good_frames])


@pytest.mark.parametrize(("before", "after"), [(100, 100), (6, 6), (200, 0), (0, 200)])
@pytest.mark.parametrize("is_near", [False, True])
def test_a_break_at_a_frame_border_is_a_tear_in_the_first_frames(before, after, is_near):
    camera = Camera(is_played=True)
    images = [
        clean(0),
        without(clean(1), slice(256 - before, 256)),
        without(clean(2), slice(after)),
    ]
    results = [camera.show(image, near_coil_boundary=is_near) for image in [*images, clean(3)]]
    assert len(tears(results)) == 1


def test_the_head_of_the_first_coil_and_a_gap_between_coils_are_no_tear():
    camera = Camera()
    results = [camera.show(without(clean(0), slice(100))), *camera.run(3)]
    results.append(camera.show(without(clean(4), slice(150, None))))
    camera.coil += 1
    results += [camera.show(without(clean(5), slice(100))), *camera.run(3)]
    assert is_quiet(results)


def test_strip_that_narrows_and_widens_near_a_boundary_is_torn(camera):
    results = camera.run(2, narrower, near_coil_boundary=True)
    assert tears(results + camera.run(2, near_coil_boundary=True)) == pytest.approx([16])


def test_a_narrower_strip_with_no_new_coil_is_one_tear_and_no_gap(camera):
    results = camera.run(10, narrower)
    assert tears(results) == pytest.approx([16])
    assert not any(result.gap for result in results)


def test_a_width_that_the_plant_confirms_ends_a_dark_side(camera):
    change, _ = FAULTS["dark side"]
    assert camera.run(4, change)[-1].gap
    left, right = check_image(change(clean(20))).strip_columns
    assert is_quiet(camera.run(4, change, expected_width_mm=(right - left) / 2))


@pytest.mark.parametrize(("is_beside", "fault"), [(True, None), (False, Fault.NO_STRIP)])
def test_a_dark_camera_is_a_gap_unless_it_is_beside_the_strip(is_beside, fault):
    gap = Camera().show(without(clean(0)), beside_the_strip=is_beside).gap
    assert (gap.fault if gap else None) is fault


def test_tiny_images_show_a_failing_lamp():
    camera = Camera()
    assert is_quiet(camera.run(16, lambda image: image[:64, 300:396]))
    assert camera.run(20, lambda image: lit(image[:64, 300:396], 0.3))[-1].gap


@pytest.mark.parametrize(
    "folder", ["severstal/val", "neu/val/images", "cr7/val/images", "new-lines/gc10"]
)
def test_a_folder_of_unrelated_real_images_is_inspected_whole(real_data, folder):
    camera = Camera(is_played=True)
    assert is_quiet([camera.show(read_image(path)) for path in list_images(real_data / folder)])


@pytest.mark.parametrize(("noise", "quality"), [(0, 70), (2, 70), (3, 90), (5, 70), (5, None)])
@pytest.mark.parametrize("blur", [6, 12])
def test_one_grossly_blurred_frame_of_smooth_steel_is_a_gap(real_data, noise, quality, blur):
    smooth = read_image(list_images(real_data / "new-lines" / "gc10")[8])[:480, 600:1400]
    camera = Camera(boundary_delay_m=1.0)
    results = [
        camera.show(filmed(np.roll(smooth, 37 * n, axis=0), noise, quality, blur * (n == 8), n))
        for n in range(12)
    ]
    assert is_quiet(results[:8] + results[10:])
    (gap, *_) = (result.gap for result in results if result.gap)
    assert gap.fault is Fault.OUT_OF_FOCUS
    assert gap.from_run_m <= 8 * FRAME_M


@pytest.mark.parametrize("rows", [2, 20, 150])
def test_a_square_notch_across_a_frame_border_is_a_tear(camera, rows):
    notch = slice(check_image(clean(16)).strip_columns[1] - 45, None)
    images = [without(clean(16), slice(-rows, None), notch), without(clean(17), slice(rows), notch)]
    results = [*map(camera.show, images), *camera.run(3)]
    assert tears(results) == pytest.approx([16])


@pytest.mark.parametrize("row", [2, 128, 254])
def test_a_step_in_width_at_a_coil_boundary_is_no_fault(camera, row):
    image = np.vstack([clean(16)[:row], narrower(clean(16))[row:]])
    results = [camera.show(image, near_coil_boundary=True)]
    camera.coil += 1
    assert is_quiet(results + camera.run(8, narrower))


def test_a_tear_at_one_side_names_the_lamp_as_a_cause(camera):
    (result,) = camera.run(1, FAULTS["dark side"][0])
    assert result.tear.detail.text.endswith("mm narrower, or a lamp has failed at one side")
