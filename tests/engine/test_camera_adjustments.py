"""The camera keys `flat_field` and `ignore_columns`, from the station file to the session."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from inspector.config.changes import differences
from inspector.config.station import Station
from inspector.config.targets import load_station
from inspector.domain.errors import InspectorError
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.recovery import last_session, recover
from inspector.sessions.session import Session
from inspector.vision.health.reference import BRIGHTNESS
from tests.support import HandClock, Line, frames, strip, titles
from tests.vision.test_flat_field import UNEVEN, learnt_from, lit, stretch, unevenness

LANE = slice(300, 356)


def cameras(**keys):
    return [{"source": {"kind": "simulator"}, **keys}]


def station_file(folder, keys):
    path = folder / "station.yaml"
    path.write_text(f"name: Line 1\ncameras: [{{source: {{kind: simulator}}, {keys}}}]", "utf-8")
    return path


@pytest.fixture
def flat_field(tmp_path):
    learnt_from(stretch()).flat_field.save(tmp_path / "top.json")
    return tmp_path / "top.json"


def run(model, folder, images, **keys):
    line = Line(model, folder / "data", cameras=cameras(**keys), recording={"frames": "all"})
    line.feed(*images)
    alarms = titles(line.pipeline)
    totals = line.pipeline.totals
    line.stop()
    return alarms, totals


def test_other_content_in_the_file_is_a_changed_setting(tmp_path, flat_field):
    path = station_file(tmp_path, "flat_field: top.json")
    before = load_station(path)
    assert load_station(path).digest == before.digest
    learnt_from(stretch(UNEVEN[::-1])).flat_field.save(flat_field)
    after = load_station(path)
    assert after.digest != before.digest
    (change,) = differences(before, after)
    assert change.startswith("cameras[0].flat_field.digest: ")


def test_a_copy_of_the_settings_does_not_need_the_file(tmp_path, flat_field):
    station = load_station(station_file(tmp_path, "flat_field: top.json"))
    flat_field.unlink()
    assert Station.model_validate_json(station.model_dump_json()) == station


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("flat_field: gone.json", r"flat_field: .*gone.json.*learn the correction again"),
        ("flat_field: station.yaml", "not a flat-field file of version 1"),
        ("flat_field: top.json, mirror: true", "another rotate or mirror"),
        ("ignore_columns: [[30, 20]]", "ignore_columns: write each lane as"),
        ("ignore_columns: [[10, 30], [20, 40]]", "ignore_columns: write each lane as"),
        ("ignore_columns: [10, 30]", r"ignore_columns\[0\]: expected a list"),
        ("ignore_columns: [[0, 600]]", "300 mm wide; ignore at most 250 mm"),
    ],
)
def test_a_bad_setting_stops_the_start(tmp_path, flat_field, keys, text):
    with pytest.raises(InspectorError, match=text):
        load_station(station_file(tmp_path, keys))


def test_the_session_keeps_the_corrected_image(demo, tmp_path, flat_field):
    alarms, _ = run(demo, tmp_path, stretch(), flat_field=flat_field)
    assert alarms == []
    with closing(Session(last_session(tmp_path / "data"))) as session:
        kept = [session.kept_image(frame_id).image for frame_id in range(1, 9)]
    assert unevenness(kept) < 0.05


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({}, "The flat field is for 640 columns, but the picture has 800"),
        ({"flat_field": None, "ignore_columns": [[790, 810]]}, "beyond the picture's 800 columns"),
        ({"flat_field": None, "ignore_columns": [[100, 200]]}, "at most 80 may be"),
    ],
)
def test_settings_that_do_not_fit_the_image_make_a_gap(demo, tmp_path, flat_field, keys, text):
    line = Line(demo, tmp_path, cameras=cameras(**{"flat_field": flat_field, **keys}))
    line.feed(*frames(3, holes=[(400, 400)], columns=800))
    details = {alarm.name: alarm.detail for alarm in line.pipeline.status().alarms}
    assert text in details["inspection_failed"]
    assert "hole" in details
    assert line.pipeline.totals.inspected_m == 0
    line.stop()


SPOILERS = {
    "dead": lambda lane: np.full_like(lane, 3),
    "white": lambda lane: np.full_like(lane, 255),
    "shaded": lambda lane: lane // 3,
    "smeared": lambda lane: cv2.GaussianBlur(lane, (0, 0), 8),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_an_ignored_lane_gives_no_mark_and_no_fault(demo, tmp_path, spoil):
    image = strip(8)
    image[:, LANE] = spoil(image[:, LANE])
    _, whole = run(demo, tmp_path / "clean", frames(8))
    alarms, totals = run(demo, tmp_path, np.split(image, 8), ignore_columns=[[300, 356]])
    assert alarms == []
    assert totals.defect_mm2 == 0
    assert totals.inspected_m == whole.inspected_m
    assert whole.strip_mm2 - totals.strip_mm2 == pytest.approx(56 * 0.5 * 8 * 128, rel=0.02)


@pytest.mark.parametrize("share", [1, 0.45])
@pytest.mark.parametrize("centre", [(328, 100), (328, 512), (300, 600)])
def test_a_hole_in_an_ignored_lane_alarms(demo, tmp_path, share, centre):
    image = strip(4)
    image[:, LANE] = image[:, LANE] * share
    cv2.circle(image, centre, 14, 8, -1)
    alarms, _ = run(demo, tmp_path, np.split(image, 4), ignore_columns=[[300, 356]])
    assert alarms == ["Hole"]


def test_a_split_that_starts_in_an_ignored_lane_is_not_taken_for_dead_columns(demo, tmp_path):
    image = strip(6)
    image[512:, 304:352] = 8
    alarms, _ = run(demo, tmp_path, np.split(image, 6), ignore_columns=[[300, 356]])
    assert alarms


def with_left_edge(edge):
    """Twelve frames whose left edge lies at this column in each row."""
    image = strip(12)
    image[np.arange(640) < edge[:, None]] = 8
    return image


@pytest.mark.parametrize("stuck_grey", [2, 255])
def test_an_edge_that_passes_blind_columns_is_no_bite(demo, tmp_path, stuck_grey):
    image = with_left_edge(np.linspace(75, 108, 12 * 256))
    image[:, 85:105] = stuck_grey
    alarms, _ = run(demo, tmp_path, np.split(image, 12), ignore_columns=[[85, 105]])
    assert alarms == []


def test_a_bite_in_an_ignored_lane_alarms(demo, tmp_path):
    image = with_left_edge(np.full(12 * 256, 80))
    image[1000:1400, 80:102] = 8
    image[:, 90:93] = 2
    alarms, _ = run(demo, tmp_path, np.split(image, 12), ignore_columns=[[70, 120]])
    assert alarms == ["Hole"]


def test_the_session_stores_the_lanes(demo, tmp_path):
    run(demo, tmp_path, frames(1), ignore_columns=[[300, 356]])
    with closing(Session(last_session(tmp_path / "data"))) as session:
        assert session.settings.views[0].ignored_columns == ((300, 356),)


def run_dirty_coils(line):
    image = strip(12)
    image[:, 320:326] = image[:, 320:326] * 0.85
    for number, coil in enumerate(np.split(image, 4)):
        for index, frame in enumerate(np.split(coil, 3)):
            line.feed(frame, coil_id=f"K{number}", coil_position_m=index * 0.128)


def test_dirt_is_one_warning_that_survives_a_restart(demo, tmp_path):
    line = Line(demo, tmp_path)
    run_dirty_coils(line)
    line.stop()
    before = recover(tmp_path)
    line = Line(demo, tmp_path, HandClock(100), before)
    line.feed(*frames(2), step_s=6)
    (alarm,) = [each for each in line.pipeline.alarms.listed if each.name == "camera_dirty"]
    assert (alarm.active, alarm.count, alarm.priority) == (True, 1, "low")
    assert alarm.detail.startswith("top: A streak stays in column 322")
    line.stop()


def test_dirt_in_an_ignored_lane_is_no_warning(demo, tmp_path):
    line = Line(demo, tmp_path, cameras=cameras(ignore_columns=[[316, 330]]))
    run_dirty_coils(line)
    assert titles(line.pipeline) == []
    line.stop()


def restarted(model, folder, line, **keys):
    line.stop()
    _, state = line.pipeline.drain()
    before = Checkpoint(camera_references=state.camera_references)
    return Line(model, folder, before=before, cameras=cameras(**keys))


@pytest.mark.parametrize("key", ["mm_per_px", "ignore_columns", "flat_field"])
def test_a_new_adjustment_does_not_make_a_dim_camera_normal(demo, tmp_path, flat_field, key):
    values = {
        "mm_per_px": {"across": 0.4, "along": 0.5},
        "ignore_columns": [[300, 310]],
        "flat_field": flat_field,
    }
    images = [lit(image) for image in frames(36)]
    dim = [lit(image, 0.4) for image in images]
    line = Line(demo, tmp_path / "before", cameras=cameras())
    line.feed(*images[:20], *dim[20:28])
    assert titles(line.pipeline) == ["Lighting failed"]
    line = restarted(demo, tmp_path / "after", line, **{key: values[key]})
    line.feed(*dim[28:])
    assert titles(line.pipeline) == ["Lighting failed"]
    line.stop()


def test_references_move_with_a_flat_field_that_comes_and_goes(demo, tmp_path, flat_field):
    line = Line(demo, tmp_path / "without", cameras=cameras())
    line.feed(*stretch())
    (first,) = line.pipeline.drain()[1].camera_references.values()
    line = restarted(demo, tmp_path / "with", line, flat_field=flat_field)
    line.feed(*stretch())
    assert titles(line.pipeline) == []
    (second,) = line.pipeline.drain()[1].camera_references.values()
    line.stop()
    assert sum(second.lanes.camera.frames) > sum(first.lanes.camera.frames)
    expected = pytest.approx(first.lanes.camera.means[BRIGHTNESS], abs=0.02)
    assert second.lanes.camera.means[BRIGHTNESS] == expected
