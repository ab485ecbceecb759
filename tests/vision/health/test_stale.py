import numpy as np
import pytest

from inspector.cameras.folder import FolderCamera
from inspector.cameras.video import VideoCamera
from inspector.config.cameras import FolderSource, VideoSource
from inspector.imaging.files import write_image
from inspector.vision.health.stale import StaleFrameDetector
from tests.support import write_video
from tests.vision.health.images import holed, steel, with_noise


def stale(images):
    detector = StaleFrameDetector(is_played=False)
    return [detector.is_stale(image) for image in images]


def played(source, count):
    detector = StaleFrameDetector(is_played=True)
    frames = [source.read() for _ in range(count)]
    source.close()
    return [detector.is_stale(frame.image, frame.origin) for frame in frames]


def folder(path, numbers):
    for index, number in enumerate(numbers):
        write_image(path / f"{index}.png", steel(number))
    return FolderCamera(FolderSource(kind="folder", path=path, fps=10_000, loop=True), 1)


@pytest.mark.parametrize("cycle", [1, 2, 3, 16, 32])
def test_a_cycle_is_stale_from_its_first_repeat_until_it_ends(cycle):
    images = [steel(number % cycle) for number in range(3 * cycle)]
    assert stale([*images, steel(99)]) == [False] * cycle + [True] * 2 * cycle + [False]


def test_codec_noise_does_not_hide_a_stale_image():
    sparse = steel(0)
    sparse[::9, ::9] += 5
    recoded = with_noise(steel(0))
    assert stale([steel(0), steel(0) + 2, sparse, recoded]) == [False, True, True, True]


def test_the_same_steel_with_new_noise_or_a_new_hole_is_not_stale():
    assert not any(stale([with_noise(steel(number % 2), number) for number in range(10)]))
    assert stale([steel(0), steel(0), holed(steel(0))]) == [False, True, False]


def test_dark_images_are_left_to_their_own_alarm():
    assert not any(stale([np.full((64, 96), 4, np.uint8)] * 3))


def test_a_looping_folder_of_two_images_is_not_stale(tmp_path):
    assert not any(played(folder(tmp_path, [0, 1]), 20))


def test_a_looping_video_is_not_stale(tmp_path):
    path = write_video(tmp_path / "v.avi", [steel(0), steel(1)])
    assert not any(
        played(VideoCamera(VideoSource(kind="video", path=path, fps=10_000, loop=True)), 20)
    )


@pytest.mark.parametrize("numbers", [[0], [0, 1] * 4])
def test_one_looping_image_or_two_that_alternate_in_distinct_files_are_stale(tmp_path, numbers):
    assert all(played(folder(tmp_path, numbers), 20)[4:])


def test_a_video_in_which_two_frames_alternate_is_stale(tmp_path):
    path = write_video(tmp_path / "v.avi", [steel(0), steel(1)] * 4)
    assert all(played(VideoCamera(VideoSource(kind="video", path=path, fps=10_000)), 8)[4:])
