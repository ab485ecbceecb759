"""A frame is 0.128 m long, and a row 0.5 mm. Most welds here lie at row 1500, which is 0.75 m."""

import csv
import sqlite3
from contextlib import closing

import cv2
import numpy as np
import pytest

from inspector.analytics.coil_sheet import RANK as RANK_COLUMN
from inspector.analytics.coil_sheet import WELD_RANK, sheet_of
from inspector.config.targets import load_station
from inspector.domain.frames import Frame
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.stored_state import decode_state, encode_state
from inspector.link.messages import Request
from inspector.resources import RESOURCES
from inspector.sessions.export import export
from inspector.sessions.history import coil_records
from inspector.sessions.session import Sessions
from inspector.simulation.line import SimulatedLine
from tests.support import HandClock, Line, make_pipeline, make_station, strip, titles

WELDED = {"welds": {"punched_holes": 1, "within_m": 0.5}}
PLAYED = [{"source": {"kind": "folder", "path": "."}}]
LIVE = [{"source": {"kind": "pylon", "transport": "gige"}}]


def welded(count=16, welds=(1500,), holes=((300, 1700),), radius=20):
    image = strip(count)
    for row in welds:
        image[row : row + 3] = image[row : row + 3] * 0.8
    for centre in holes:
        cv2.circle(image, centre, radius, 8, -1)
    return np.split(image, count)


class Played:
    """What a station has stored, after it has played these frames."""

    def __init__(self, model, folder, images, line=WELDED, **settings):
        played = Line(model, folder, line=line, cameras=PLAYED, **settings)
        played.feed(*images)
        played.stop()
        self.alarms = titles(played.pipeline)
        with closing(Sessions(folder)) as sessions:
            self.coils = coil_records(sessions)
            export(list(sessions), folder / "out")
            self.ranks = [sheet_of(coil).defects[:, RANK_COLUMN].tolist() for coil in self.coils]
        with (folder / "out/defects.csv").open(encoding="utf-8-sig") as file:
            self.defects = sorted((row["type"], row["critical"]) for row in csv.DictReader(file))
        self.verdicts = [record.verdict for record in self.coils]


def run(pipeline, images, first=0, readings=None):
    for number, image in enumerate(images, first):
        pipeline.clock.now += 0.128
        if readings:
            pipeline.line.put({"line_speed": 60.0, **readings(0.128 * (number + 1))}, "plc", 5)
        pipeline.step(Frame(number, image))
        pipeline.tick()


@pytest.mark.parametrize("hole_row", [700, 1280, 1700, 2400])
def test_a_punched_hole_is_recorded_and_counts_for_nothing(demo, tmp_path, hole_row):
    rules = [{"name": "Any", "kind": "defect"}, {"name": "Area", "kind": "area", "percent": 1e-4}]
    images = welded(holes=[(300, hole_row)])
    played = Played(demo, tmp_path, images, alarms={"rules": rules})
    assert played.defects == [("weld_hole", "0"), ("weld_seam", "0")]
    assert (played.alarms, played.verdicts) == ([], ["release", "release"])
    assert [(r.coil.defects, r.coil.defect_mm2) for r in played.coils] == [(0, 0), (0, 0)]
    assert played.coils[1].coil.start_run_m == pytest.approx(0.75, abs=0.005)
    assert np.concatenate(played.ranks).tolist() == [WELD_RANK, WELD_RANK]


def stored_sums(folder):
    (path,) = folder.glob("*/session.db")
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT total(count), total(area_mm2) FROM {}"
        sums = [database.execute(query.format(t)).fetchone() for t in ("segments", "tallies")]
        return [*sums, database.execute("SELECT total(defect_px) FROM frames").fetchone()]


def test_charts_leave_out_a_punched_hole_and_have_all_of_one_that_waited(demo, tmp_path):
    Played(demo, tmp_path / "punched", welded())
    assert stored_sums(tmp_path / "punched") == [(0, 0), (0, 0), (0,)]
    waited = Played(demo, tmp_path / "waited", welded(welds=()))
    plain = Played(demo, tmp_path / "plain", welded(welds=()), line={})
    assert stored_sums(tmp_path / "waited") == stored_sums(tmp_path / "plain")
    assert waited.coils[0].coil.defect_mm2 == plain.coils[0].coil.defect_mm2 > 0


def test_one_more_hole_alarms_and_holds_the_coil_of_each(demo, tmp_path):
    played = Played(demo, tmp_path, welded(holes=[(200, 1400), (300, 1900)]))
    assert played.defects == [("hole", "1"), ("weld_hole", "0"), ("weld_seam", "0")]
    assert (played.alarms, played.verdicts) == (["Hole"], ["hold", "hold"])


def test_a_hole_too_large_for_a_punch_alarms_at_once(demo):
    line = {"welds": {"max_hole_mm": 15}}
    pipeline = make_pipeline(demo, line=line, cameras=PLAYED)
    run(pipeline, welded()[:7])
    assert titles(pipeline) == ["Hole"]


def test_a_weld_without_its_hole_is_only_a_warning(demo, tmp_path):
    played = Played(demo, tmp_path, welded(holes=()))
    assert (played.alarms, played.verdicts) == (["Weld doubted"], ["release", "release"])


def test_a_hole_with_no_weld_alarms_as_soon_as_one_is_ruled_out(demo):
    pipeline = make_pipeline(demo, line=WELDED, cameras=PLAYED)
    images = welded(welds=(), holes=[(300, 400)])
    run(pipeline, images[:5])
    assert titles(pipeline) == []
    run(pipeline, images[5:6], first=5)
    assert titles(pipeline) == ["Hole"]


def waiting(model, **settings):
    """Returns a live station on which a hole waits for a weld."""
    pipeline = make_pipeline(model, line=WELDED, cameras=LIVE, **settings)
    run(pipeline, welded(4, welds=(), holes=[(300, 700)]), readings=lambda _: {})
    assert titles(pipeline) == []
    return pipeline


def stop_line(pipeline):
    for _ in range(15):
        pipeline.clock.now += 0.128
        pipeline.line.put({"line_speed": 0.0}, "plc", 5)
        pipeline.tick()


def fall_silent(pipeline):
    for _ in range(110):
        pipeline.clock.now += 0.1
        pipeline.tick()


@pytest.mark.parametrize(
    "event",
    [
        stop_line,
        fall_silent,
        lambda pipeline: pipeline.camera_lost(0, "unplugged"),
        lambda pipeline: run(pipeline, [None], first=4),
        Pipeline.finish,
    ],
)
def test_a_waiting_hole_alarms_when_no_weld_can_be_seen(demo, event):
    pipeline = waiting(demo)
    event(pipeline)
    status = pipeline.status()
    assert "Hole" in titles(pipeline)
    assert (status.coil.critical, status.judgement.verdict) == (1, "hold")


@pytest.mark.parametrize("break_s", [1, 3600])
def test_the_next_engine_raises_the_alarm_of_a_waiting_hole(demo, break_s):
    first = waiting(demo)
    assert first.records.note_is_due.is_set()
    saved = decode_state(encode_state(first.unsaved_state()[0]))
    clock = HandClock(first.clock.now + break_s)
    before = saved.resumed(first.station, clock.time(), trial=False)
    second = make_pipeline(demo, clock, before, line=WELDED, cameras=LIVE)
    assert titles(second) == ["Hole"]


def test_the_live_strip_renames_a_hole_when_its_weld_comes(demo):
    pipeline = make_pipeline(demo, line=WELDED, cameras=PLAYED)
    run(pipeline, welded(8, holes=[(300, 900)]))
    slices = pipeline.update(Request()).slices
    assert [mark.type for piece in slices for mark in piece.marks] == ["weld_hole", "weld_seam"]


def test_cameras_side_by_side_and_below_see_one_hole_and_one_weld(demo):
    cameras = [
        {**PLAYED[0], "name": "left"},
        {**PLAYED[0], "name": "right", "offset_mm": {"across": 140}},
        {**PLAYED[0], "name": "below", "side": "bottom"},
    ]
    pipeline = make_pipeline(demo, line=WELDED, cameras=cameras)
    for number, image in enumerate(welded(holes=[(320, 1100)])):
        for camera, view in enumerate([image[:, :360], image[:, 280:], image]):
            pipeline.step(Frame(number, view.copy(), camera=camera))
    defects = [close_up.defect for close_up in pipeline.update(Request()).close_ups]
    assert sorted(defect.type for defect in defects) == ["weld_hole", "weld_hole", "weld_seam"]
    assert titles(pipeline) == []


def finished_coils(model, images, readings, line=None, **settings):
    pipeline = make_pipeline(model, line=line or WELDED, cameras=LIVE, **settings)
    run(pipeline, images, readings=readings)
    return pipeline, pipeline.status_and_last_coil()[1]


LONG = {"count": 80, "welds": (8000,), "holes": [(300, 8200)]}  # The weld is at 4 m.


@pytest.mark.parametrize("id_at_m", [1.5, 4.0, 6.5])
def test_the_coil_changes_at_the_weld_wherever_the_id_comes(demo, id_at_m):
    pipeline, first = finished_coils(
        demo, welded(**LONG), lambda at_m: {"coil_id": "B" if at_m > id_at_m else "A"}
    )
    assert (first.coil.id, first.coil.length_m) == ("A", pytest.approx(4.0, abs=0.07))
    status = pipeline.status()
    assert (status.coil.id, status.judgement.verdict, titles(pipeline)) == ("B", "release", [])


@pytest.mark.parametrize(
    ("welds", "last_id", "reason"),
    [((8000,), "A", "weld_without_change"), ((), "B", "change_without_weld")],
)
def test_a_weld_or_an_id_alone_holds_the_coil(demo, welds, last_id, reason):
    pipeline, _ = finished_coils(
        demo,
        welded(80, welds, holes=()),
        lambda at_m: {"coil_id": last_id if at_m > 4 else "A"},
        line={"welds": {"punched_holes": 0, "id_within_m": 2}},
    )
    assert reason in pipeline.status().judgement.reason_codes
    assert titles(pipeline) == ["Coil id doubted"]


@pytest.mark.parametrize("sensor_m", [0.0, 2.0])
def test_the_plants_signal_gives_a_weld_that_no_camera_sees(demo, sensor_m):
    def readings(at_m):
        return {"coil_id": "B" if at_m > 3 else "A", "weld": float(0 < at_m + sensor_m - 4 < 0.3)}

    images = welded(80, welds=(), holes=[(300, 7500)])
    parameters = {"weld": {"upstream_m": sensor_m}}
    pipeline, first = finished_coils(demo, images, readings, parameters=parameters)
    assert (first.coil.length_m, first.coil.critical) == (pytest.approx(4.0, abs=0.2), 0)
    assert titles(pipeline) == []


def test_the_simulated_welds_raise_no_alarm(demo, tmp_path):
    station = load_station(RESOURCES / "stations/simulated-welds.yaml")
    line = SimulatedLine(2, columns=800, coil_length_m=2, defect_rate=0, has_welds=True)
    images = [line.image(number) for number in range(44)]
    alarms = {"critical_types": station.alarms.critical_types}
    played = Played(demo, tmp_path, images, line=station.line, alarms=alarms)
    types = [name for name, _ in played.defects]
    assert types == 2 * ["weld_hole"] + 4 * ["weld_notch"] + 2 * ["weld_seam"]
    assert (played.alarms, played.verdicts) == ([], 3 * ["release"])


def test_a_line_cannot_have_both_welds_and_pieces():
    with pytest.raises(ValueError, match="either welds or separate pieces"):
        make_station(line={"welds": {}, "pieces": {}})


def bitten(images, row, *, depth_px, half_rows):
    """Returns the frames with a bite out of the left edge."""
    image = np.vstack(images)
    edge = int(np.argmax(image[row - 10] > 40))
    cv2.ellipse(image, (edge, row), (depth_px, half_rows), 0, 0, 360, 7, -1)
    return np.split(image, len(images))


@pytest.mark.parametrize(
    ("row", "depth_px", "half_rows", "is_notch"),
    [(1500, 60, 150, True), (2100, 60, 150, False), (1500, 90, 10, False)],
    ids=["notch", "bite beside the weld", "crack in the weld"],
)
def test_only_a_notch_at_the_weld_is_expected(demo, tmp_path, row, depth_px, half_rows, is_notch):
    images = bitten(welded(), row, depth_px=depth_px, half_rows=half_rows)
    played = Played(demo, tmp_path, images, alarms={"critical_types": ["hole", "edge_crack"]})
    assert (("weld_notch", "0") in played.defects) == is_notch
    assert ("hold" not in played.verdicts) == is_notch
    assert (played.alarms == []) == is_notch


@pytest.mark.parametrize("row", [1500, 1660])
def test_a_notch_that_fills_a_frame_is_no_failed_lamp(demo, tmp_path, row):
    images = bitten(welded(welds=(row,), holes=[(400, 1800)]), row, depth_px=160, half_rows=260)
    played = Played(demo, tmp_path, images)
    assert ("weld_notch", "0") in played.defects
    assert (played.alarms, played.verdicts) == ([], ["release", "release"])


def test_a_lamp_that_fails_at_one_side_of_a_welded_line_holds_the_coil(demo, tmp_path):
    image = np.vstack(welded(welds=(), holes=()))
    image[1400:, :160] = 7
    played = Played(demo, tmp_path, np.split(image, 16))
    assert played.alarms
    assert "release" not in played.verdicts


def test_an_id_entered_by_hand_names_the_running_coil_or_the_next(demo):
    pipeline = make_pipeline(demo, line=WELDED, cameras=PLAYED)
    images = welded()
    for number, name in enumerate(["A", "B"]):
        pipeline.line.enter("coil_id", name, "Kim")
        run(pipeline, images[number : number + 1], first=number)
    run(pipeline, images[2:], first=2)
    status, first = pipeline.status_and_last_coil()
    assert (first.coil.id, status.coil.id) == ("A", "B")
    assert status.coil.start_run_m == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize("rows", [1000, 250])
@pytest.mark.parametrize(
    "name", ["02_3403405400_00930", "02_425507200_00018", "03_425614600_00001"]
)
def test_real_punched_holes_and_notches_raise_no_alarm(steel, real_data, tmp_path, name, rows):
    path = real_data / f"new-lines/gc10/images/img_{name}.jpg"
    image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    played = Played(steel, tmp_path, np.split(image, len(image) // rows))
    assert ("weld_hole", "0") in played.defects
    assert (played.alarms, [row for row in played.defects if row[1] == "1"]) == ([], [])
