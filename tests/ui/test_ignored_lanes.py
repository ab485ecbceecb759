"""Ignored lanes on the live strip, the coil's map, the certificate and in the export."""

import csv
import shutil
import subprocess
from contextlib import closing

import pytest

from inspector.analytics.coil_sheet import sheet_of
from inspector.sessions.export import export
from inspector.sessions.history import coil_records
from inspector.sessions.session import Sessions
from inspector.ui.common import theme
from inspector.ui.quality.coil_map import CoilMap
from inspector.vision.edges import find_strip
from tests.support import Line, frames, run_inspector
from tests.ui.rig import drawn, until

CAMERAS = [{"source": {"kind": "simulator"}, "ignore_columns": [[300, 340]]}]
IMAGES = frames(4)
LEFT_PX, RIGHT_PX = find_strip(IMAGES[1]).columns
FROM_MM = (300 - LEFT_PX) / 2


@pytest.fixture
def sessions(demo, tmp_path):
    line = Line(demo, tmp_path / "data", cameras=CAMERAS)
    line.feed(*IMAGES)
    line.stop()
    with closing(Sessions(tmp_path / "data")) as stored:
        yield stored


def test_the_live_strip_shows_the_lane(make_rig, demo):
    rig = make_rig(demo, cameras=CAMERAS)
    rig.feed(*IMAGES)
    assert until(lambda: drawn(rig.live, theme.IGNORED) > 300)


def test_the_map_shows_the_lane_on_the_whole_width_of_the_strip(qtbot, sessions):
    sheet = sheet_of(*coil_records(sessions))
    assert sheet.width_mm == pytest.approx((RIGHT_PX - LEFT_PX) / 2, abs=2)
    coil_map = CoilMap()
    qtbot.addWidget(coil_map)
    coil_map.show_sheet(sheet)
    coil_map.resize(600, 300)
    band = coil_map.view.band("top")
    share = drawn(coil_map, theme.IGNORED) / (band.width() * band.height())
    assert share == pytest.approx(20 / sheet.width_mm, rel=0.15)


def test_the_certificate_names_the_lane(sessions, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is needed to read a report")
    (record,) = coil_records(sessions)
    run_inspector(
        "report", tmp_path / "data", "--coil", record.coil.id, "--out", tmp_path / "coil.pdf"
    )
    text = subprocess.check_output(["pdftotext", tmp_path / "coil.pdf", "-"], text=True)
    (lane,) = sheet_of(record).ignored
    expected = f"Ignored lanes, from the left edge: {lane.from_mm:.0f} to {lane.to_mm:.0f} mm (top)"
    assert expected in " ".join(text.split())


def test_the_export_lists_the_lane(sessions, tmp_path):
    export(sessions, tmp_path / "out")
    with (tmp_path / "out/ignored_lanes.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["camera"], row["first_column"], row["after_last_column"]) == ("top", "300", "340")
    assert float(row["from_mm"]) == pytest.approx(FROM_MM, abs=2)
    assert float(row["to_mm"]) == pytest.approx(FROM_MM + 20, abs=2)
