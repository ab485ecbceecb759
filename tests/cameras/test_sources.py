from contextlib import closing

import numpy as np
import pytest

from inspector.cameras.factory import open_source
from inspector.cameras.source import CameraError
from inspector.config.station import Station
from inspector.imaging.files import write_image
from tests.support import Odometer, strip, wait_for, write_video

IMAGES = np.split(strip(frames=4), 4)


@pytest.fixture
def opened(tmp_path):
    def open_kind(kind, first=0, travel_m=0.0, **source):
        if kind == "folder":
            (tmp_path / "frames").mkdir(exist_ok=True)
            for number, image in enumerate(IMAGES):
                write_image(tmp_path / "frames" / f"{number}.png", image)
            source = {"path": tmp_path / "frames", "fps": 1000, **source}
        elif kind == "video":
            source = {"path": write_video(tmp_path / "line.avi", IMAGES), "fps": 1000, **source}
        else:
            source = {"seed": 6, "width_px": 640, "defect_rate": 0}
        station = Station(name="x", cameras=[{"source": {"kind": kind, **source}}])
        return closing(
            open_source(station.cameras[0], 60, Odometer(travel_m or 0.128 * first), first)
        )

    return open_kind


@pytest.mark.parametrize("kind", ["simulator", "folder", "video"])
@pytest.mark.parametrize("first", [0, 2])
def test_every_source_gives_numbered_grey_frames_from_where_it_is_asked(opened, kind, first):
    with opened(kind, first) as source:
        for number in (first, first + 1):
            frame = wait_for(source.read)
            assert frame.number == number
            assert frame.image.dtype == np.uint8
            assert np.array_equal(frame.image, IMAGES[number])


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_a_file_source_ends_or_loops(opened, kind):
    with opened(kind) as source:
        assert len(list(iter(source.read, None))) == 4
    with opened(kind, loop=True) as source:
        *_, frame = (source.read() for _ in range(6))
        assert frame.number == 5
        assert np.array_equal(frame.image, IMAGES[1])


@pytest.mark.parametrize("kind", ["folder", "video"])
def test_a_wrong_path_stops_the_start(opened, kind, tmp_path):
    with pytest.raises(CameraError, match="nowhere"):
        opened(kind, path=tmp_path / "nowhere")


def test_only_a_live_source_runs_on_unwatched(opened):
    with (
        opened("simulator", 10, travel_m=2.57) as live,
        opened("folder", 1, travel_m=2.57) as files,
    ):
        assert live.read().number >= 20
        assert files.read().number == 1


def test_a_folder_that_goes_away_is_a_lost_camera_and_skips_nothing(opened, tmp_path):
    with opened("folder") as source:
        source.read()
        (tmp_path / "frames").rename(tmp_path / "away")
        with pytest.raises(CameraError):
            source.read()
        (tmp_path / "away").rename(tmp_path / "frames")
        assert np.array_equal(source.read().image, IMAGES[1])


def test_a_video_that_breaks_off_ends_with_an_unreadable_frame(opened, tmp_path):
    data = write_video(tmp_path / "whole.avi", IMAGES * 5).read_bytes()
    (tmp_path / "cut.avi").write_bytes(data[: len(data) // 2])
    with opened("video", path=tmp_path / "cut.avi") as source:
        *_, last = iter(source.read, None)
    assert (last.number, last.image) == (19, None)
    assert "breaks off" in last.origin
