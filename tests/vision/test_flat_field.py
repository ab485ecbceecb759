import cv2
import numpy as np
import pytest

from inspector.config.cameras import Camera
from inspector.domain.messages.codes import Code
from inspector.imaging.files import read_image
from inspector.vision.edges import find_strip
from inspector.vision.flat_field import FlatFieldCorrector
from inspector.vision.flat_field_learner import FlatFieldLearner, FlatFieldRefusedError
from inspector.vision.inspection import check_image
from tests.support import frames

CAMERA = Camera(source={"kind": "simulator"})
COLUMNS = np.arange(640)
# The light falls off to the right, and the sensor's second segment is less sensitive.
UNEVEN = (1.1 - 0.4 * (COLUMNS / 640) ** 2) * np.where(COLUMNS < 320, 1, 0.8)
STEEL = slice(80, 560)


def lit(image, light=UNEVEN):
    return np.clip(image * light, 0, 255).round().astype(np.uint8)


def stretch(light=UNEVEN):
    return [lit(image, light) for image in frames(8)]


def learnt_from(images):
    learner = FlatFieldLearner(CAMERA)
    for image in images:
        learner.add(image)
    return learner.result()


def corrector_from(images):
    return FlatFieldCorrector(learnt_from(images).flat_field)


def unevenness(images):
    profile = cv2.blur(np.vstack(images).mean(axis=0)[None, STEEL], (15, 1))
    return np.ptp(profile) / profile.mean()


@pytest.mark.parametrize("exposure", [0.7, 1, 1.3])
def test_it_evens_out_later_strip_of_another_brightness(exposure):
    corrector = corrector_from(stretch())
    later = [lit(image, exposure * UNEVEN) for image in frames(12)[8:]]
    assert unevenness(later) > 0.4
    assert unevenness([corrector.corrected(image) for image in later]) < 0.1


def test_defects_in_the_stretch_are_not_learnt():
    damaged = stretch()
    for image in damaged:
        image[:, 200:208] += 60  # A scratch runs through all of it.
    damaged[2][:, 380:520] //= 3
    cv2.circle(damaged[5], (150, 100), 50, 8, -1)
    clean_gains = np.array(learnt_from(stretch()).flat_field.gains)
    assert np.abs(learnt_from(damaged).flat_field.gains / clean_gains - 1).max() < 0.04


def test_a_wider_strip_has_no_step_where_the_learnt_one_ended():
    narrow = stretch(np.where((COLUMNS < 160) | (COLUMNS >= 480), 0.06, UNEVEN))
    gains = np.array(learnt_from(narrow).flat_field.gains)
    assert set(gains[:170]) == {gains[170]}
    assert set(gains[470:]) == {gains[470]}
    assert gains[0] == pytest.approx(gains[190], rel=0.05)


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_a_blind_lane_is_reported_and_stays_a_fault(share):
    light = np.where((COLUMNS >= 200) & (COLUMNS < 280), share, 1.0)
    learnt = learnt_from(stretch(light))
    ((first, stop),) = learnt.blind_columns
    assert (first, stop) == pytest.approx((200, 280), abs=8)
    corrected = FlatFieldCorrector(learnt.flat_field).corrected(stretch(light)[0])
    assert check_image(corrected).fault.detail.code is Code.COLUMNS_DARK


def test_a_shadow_with_soft_sides_stays_a_fault():
    light = np.interp(COLUMNS, [200, 290, 350, 440], [1, 0.33, 0.33, 1])
    corrected = corrector_from(stretch(light)).corrected(stretch(light)[0])
    assert check_image(corrected).fault.detail.code is Code.COLUMNS_DARK


def test_white_and_the_background_are_neither_changed_nor_made():
    flat_field = learnt_from(stretch()).flat_field
    greys = np.tile(np.arange(256, dtype=np.uint8)[:, None], 640)
    corrected = FlatFieldCorrector(flat_field).corrected(greys)
    is_fixed = (greys <= flat_field.dark_grey) | (greys >= 250)
    assert flat_field.dark_grey >= 16
    assert np.array_equal(corrected[is_fixed], greys[is_fixed])
    assert flat_field.dark_grey < corrected[~is_fixed].min() <= corrected[~is_fixed].max() < 250
    assert np.diff(corrected.astype(int), axis=0).min() >= 0


def test_the_edges_stay_where_they_are():
    image = stretch()[0]
    corrected = corrector_from(stretch()).corrected(image)
    assert find_strip(corrected).columns == pytest.approx(find_strip(image).columns, abs=1)


def test_a_backlight_is_not_taken_for_saturation_and_keeps_its_level():
    images = stretch()
    for image in images:
        image[:, :70] = 235
        image[:, 570:] = 235
    corrected = corrector_from(images).corrected(images[0])
    assert set(corrected[:, 570:].ravel()) == {235}
    assert unevenness([corrected]) < 0.1


def standing():
    noise = np.random.default_rng(0).normal(0, 1.5, (8, 256, 640))
    return [lit(frames(1)[0][:1] + each) for each in noise]


@pytest.mark.parametrize(
    ("images", "code"),
    [
        (list, Code.FLAT_FIELD_TOO_LITTLE_STRIP),
        (lambda: stretch()[:3], Code.FLAT_FIELD_TOO_LITTLE_STRIP),
        (lambda: stretch(0.02), Code.FLAT_FIELD_TOO_LITTLE_STRIP),
        (lambda: stretch(0.2), Code.FLAT_FIELD_TOO_DARK),
        (lambda: stretch(2.4 * UNEVEN), Code.FLAT_FIELD_SATURATED),
        (lambda: stretch(np.where(COLUMNS % 16, 1, 0.05)), Code.FLAT_FIELD_MOSTLY_BLIND),
        (standing, Code.FLAT_FIELD_LINE_STANDING),
    ],
)
def test_it_says_why_it_cannot_learn(images, code):
    with pytest.raises(FlatFieldRefusedError) as refusal:
        learnt_from(images())
    assert refusal.value.message.code is code
    assert str(refusal.value) == refusal.value.message.text


def test_progress_reaches_one_even_if_no_strip_comes():
    learner = FlatFieldLearner(CAMERA, wanted_rows=512)
    progress = []
    for _ in range(3):
        learner.add(np.zeros((256, 640), np.uint8))
        progress.append(learner.progress)
    assert progress == [0.5, 1, 1]


def test_it_removes_the_step_between_the_segments_of_a_real_sensor(real_data):
    plates = [read_image(real_data / f"new-lines/plate/{number}.jpg") for number in (3, 8)]

    def step(image):
        return image[:, 4088:4096].mean() / image[:, 4096:4104].mean()

    both = np.vstack(plates)
    assert step(both) > 1.15
    assert step(corrector_from(plates).corrected(both)) == pytest.approx(1, abs=0.05)
