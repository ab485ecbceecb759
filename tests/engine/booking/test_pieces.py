"""A frame is 0.128 m long, and a row 0.5 mm."""

from contextlib import closing

import cv2
import numpy as np
import pytest

from inspector.domain.frames import Frame
from inspector.sessions.history import coil_records
from inspector.sessions.records import CoilResult, Gap
from inspector.sessions.session import Sessions
from inspector.vision.piece_ends import shows_an_end
from inspector.vision.row_profile import RowProfile
from tests.support import Line, make_pipeline, strip, titles

PIECES = {"pieces": {}}
PLAYED = [{"source": {"kind": "folder", "path": "."}}]
COUNT = 40
SPANS = ((700, 4200), (5600, 9100))  # The first and the last row of two pieces of 1.75 m.


def line_of(spans=SPANS, curve_rows=40):
    """Returns the whole line. Each end is curved over this many rows."""
    steel = strip(COUNT)
    rows = np.arange(len(steel))[:, None]
    curve = curve_rows * np.linspace(-1, 1, steel.shape[1]) ** 2
    is_steel = np.zeros(steel.shape, bool)
    for first, last in spans:
        is_steel |= (rows >= first + curve) & (rows < last - curve)
    return np.where(is_steel, steel, 7).astype(np.uint8)


def play(model, *lines, readings=None, cameras=PLAYED, line=PIECES):
    """Takes one line for each camera. Returns the alarms, the finished coils and the gaps."""
    pipeline = make_pipeline(model, line=line, cameras=cameras)
    for number, images in enumerate(zip(*(np.split(each, COUNT) for each in lines), strict=True)):
        pipeline.clock.now += 0.128
        if readings:
            pipeline.line.put(readings(0.128 * number), "plc", 5)
        for camera, image in enumerate(images):
            pipeline.step(Frame(number, image, camera=camera))
        pipeline.tick()
    records, _ = pipeline.drain()
    results = [r for r in records if isinstance(r, CoilResult) and r.coil.ended_at]
    return titles(pipeline), results, [record for record in records if isinstance(record, Gap)]


def verdicts(results):
    return [result.judgement.verdict for result in results]


def test_each_piece_is_a_coil_and_the_empty_line_is_nothing(demo):
    alarms, results, gaps = play(demo, line_of())
    assert (alarms, gaps, verdicts(results)) == ([], [], ["release", "release"])
    assert [result.coil.length_m for result in results] == pytest.approx([1.75, 1.75], abs=0.02)


@pytest.mark.parametrize("from_row", [2048, 2150])
@pytest.mark.parametrize("fade_rows", [1, 150])
def test_a_lamp_that_fails_on_a_piece_is_no_tail(demo, from_row, fade_rows):
    line = line_of()
    light = np.clip((from_row - np.arange(len(line))) / fade_rows, 0.05, 1)
    light[5000:] = 1
    alarms, results, gaps = play(demo, (line * light[:, None]).astype(np.uint8))
    assert "No strip in view" in alarms
    assert gaps
    assert verdicts(results) == ["hold", "release"]


def test_a_tail_that_gets_dim_before_it_ends_is_a_tail(demo):
    line = line_of()
    light = np.ones(len(line))
    light[4000:4200] = np.linspace(1, 0.2, 200).clip(min=0.45)
    _, results, _ = play(demo, (line * light[:, None]).astype(np.uint8))
    assert all("piece_end_unsure" not in result.judgement.reason_codes for result in results)
    assert results[0].coil.length_m == pytest.approx(1.75, abs=0.03)


def test_a_lamp_that_comes_on_over_a_piece_is_no_head(demo):
    line = line_of()
    line[:2150] = 2
    _, results, _ = play(demo, line)
    assert [result.judgement.reason_codes for result in results] == [("piece_end_unsure",), ()]


@pytest.mark.parametrize(("length_m", "released"), [(1.75, 2), (2.0, 0)])
def test_a_square_piece_needs_its_length_from_the_plant(demo, length_m, released):
    line = line_of(curve_rows=0)
    alarms, results, _ = play(demo, line, readings=lambda _: {"piece_length": length_m})
    assert verdicts(results).count("release") == released
    assert ("No strip in view" in alarms) == (not released)


def test_a_camera_that_misses_a_piece_holds_it(demo):
    cameras = [*PLAYED, {**PLAYED[0], "name": "below", "side": "bottom"}]
    alarms, results, _ = play(demo, line_of(), line_of(SPANS[1:]), cameras=cameras)
    assert (alarms, verdicts(results)) == (["No strip in view"], ["hold", "release"])


@pytest.mark.parametrize("second_from_m", [1.5, 2.5, 3.1])
def test_an_id_names_the_piece_whose_head_is_next_or_has_just_passed(demo, second_from_m):
    def readings(at_m):
        return {"coil_id": "B" if at_m > second_from_m else "A"}

    line = {"pieces": {"id_within_m": 0.8}}
    alarms, results, _ = play(demo, line_of(), readings=readings, line=line)
    assert [result.coil.id for result in results] == ["A", "B"]
    assert (alarms, verdicts(results)) == ([], ["release", "release"])


def test_a_line_that_stays_empty_for_too_long_alarms(demo):
    alarms, _, _ = play(demo, line_of(SPANS[:1]), line={"pieces": {"max_empty_m": 2}})
    assert alarms == ["No strip in view"]


def test_a_piece_on_which_the_station_stops_is_held(demo, tmp_path):
    played = Line(demo, tmp_path, line=PIECES, cameras=PLAYED)
    played.feed(*np.split(line_of(), COUNT)[:30])
    played.stop()
    with closing(Sessions(tmp_path)) as sessions:
        assert [record.verdict for record in coil_records(sessions)] == ["release", "hold"]


def test_the_dim_tail_of_a_real_plate_is_an_end(real_data):
    image = cv2.imread(str(real_data / "new-lines/plate/17.jpg"), cv2.IMREAD_GRAYSCALE)
    assert shows_an_end(RowProfile.of(image).grey)


def test_a_real_plate_is_one_coil_with_no_gap(steel, real_data):
    pipeline = make_pipeline(steel, line=PIECES, cameras=PLAYED)
    for number, name in enumerate([1, 2, 3, 17, 18]):
        image = cv2.imread(str(real_data / f"new-lines/plate/{name}.jpg"), cv2.IMREAD_GRAYSCALE)
        pipeline.step(Frame(number, cv2.resize(image, (4096, 1024), interpolation=cv2.INTER_AREA)))
    _, plate = pipeline.status_and_last_coil()
    assert (plate.coil.gap_m, plate.coil.hold_reasons) == (0, ())
    assert plate.coil.length_m == pytest.approx(1.25, abs=0.05)
    assert set(titles(pipeline)) <= {"Hole"}  # The model's marks on scale are not tested here.
