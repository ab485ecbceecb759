"""Opens a whole data folder that release 0.2.0 wrote.

`expected/` in the zip holds that release's exports of the folder, and its answers to other
questions. The folder has six sessions. The last was killed with an open coil and active alarms.
"""

import csv
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from inspector.analytics.frozen_limits import read_frozen_limits, save_frozen_limits
from inspector.analytics.measures import ChartQuery
from inspector.analytics.selection import Filter, Selection
from inspector.analytics.trend import trends_of
from inspector.cli import main
from inspector.config.targets import load_station
from inspector.domain.messages.message import text_of
from inspector.engine.startup import resume_pipeline
from inspector.imaging.files import read_image
from inspector.sessions.history import coil_records
from inspector.sessions.model_choice import ModelChoice
from inspector.sessions.notebook import Notebook
from inspector.sessions.replay import Replay
from inspector.sessions.session import Sessions
from inspector.sessions.stored_forms.notebook import subject_to_text
from inspector.teaching.results import Comparison, Reinspection, load, reinspection_path, save
from inspector.vision.inspection import inspect_image
from inspector.vision.model import Model
from tests.support import HandClock

TABLES = ("actions", "alarms", "coils", "defects", "frames", "gaps", "notes", "readings")
RECORDED_IN = "/tmp/line-1"  # The stored settings name this folder. Nothing is read there.


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("release-0.2.0.zip"), tmp_path / "line")
    return tmp_path / "line"


@pytest.fixture
def answers(folder):
    return json.loads((folder / "expected" / "answers.json").read_bytes())


@pytest.fixture
def station(folder):
    return load_station(folder / "station.yaml")


@pytest.fixture
def sessions(folder):
    with closing(Sessions(folder / "data")) as opened:
        assert opened.faults == []
        yield opened


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def sha256(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def described(region):
    box = region.box
    return {
        "type": region.type,
        "severity": region.severity,
        "confidence": pytest.approx(region.confidence),
        "box": [box.left, box.top, box.left + box.width, box.top + box.height],
        "area_px": region.area_px,
        "mask_sha256": sha256(region.mask.astype(np.uint8)),
    }


def assert_same_totals(coil, expected):
    names = ("id", "key", "inspected_m", "gap_m", "strip_mm2", "defect_mm2", "defects", "critical")
    names += ("start_run_m", "started_at", "ended_at", "named", "partial", "products_m")
    assert {name: getattr(coil, name) for name in names} == {name: expected[name] for name in names}
    assert list(map(text_of, coil.hold_reasons)) == expected["doubts"]
    assert coil.rule_counts == expected["hits"]


def assert_same_alarms(alarms, expected):
    names = ("key", "title", "detail", "count", "active", "acknowledged", "shelved_until")
    found = [{name: getattr(alarm, name) for name in names} for alarm in alarms]
    assert found == [{name: alarm[name] for name in names} for alarm in expected]


def test_the_export_has_the_released_values(folder, tmp_path):
    assert main(["export", str(folder / "data"), "--out", str(tmp_path / "csv")]) == 0
    for table in TABLES:
        released = read_table(folder / "expected" / f"{table}.csv")
        rows = read_table(tmp_path / "csv" / f"{table}.csv")
        assert [{name: row[name] for name in released[0]} for row in rows] == released, table


def test_every_session_opens(sessions, answers):
    for session, expected in zip(sessions, answers["sessions"], strict=True):
        assert session.name == expected["name"]
        assert session.settings.name == expected["station"]
        assert session.started_at == expected["started_at"]
        assert session.last_time == expected["last_time"]
        assert session.ended == expected["ended"]
        assert session.pinned == expected["pinned"]
        assert [use.model.label for use in session.models().values()] == expected["models"]


def test_coils_keep_their_totals_verdicts_and_overrides(sessions, answers):
    for record, expected in zip(coil_records(sessions), answers["coils"], strict=True):
        assert_same_totals(record.coil, expected["totals"])
        assert [session.name for session in record.sessions] == expected["sessions"]
        assert record.judgement.verdict == expected["station_verdict"]
        assert record.verdict == expected["verdict"]
        assert (asdict(record.override) if record.override else None) == expected["override"]


def test_reviews_drawings_and_notes_open(sessions, answers):
    notebooks = {session.name: Notebook(session) for session in sessions}
    for name, expected in answers["notebooks"].items():
        notebook = notebooks[name]
        reviews = {str(key): asdict(review) for key, review in notebook.reviews().items()}
        drawn = {str(key): list(map(described, found)) for key, found in notebook.drawn().items()}
        notes = {subject_to_text(subject): note for subject, note in notebook.notes().items()}
        assert reviews == expected["reviews"]
        assert drawn == expected["drawn"]
        assert notes == expected["notes"]
        assert sorted(notebook.passed_frames()) == expected["passed_frames"]


def test_a_notebook_is_written_in_the_released_form(sessions):
    def entries(session, table, columns):
        with closing(sqlite3.connect(session.folder / "notebook.db")) as database:
            return set(database.execute(f"SELECT {columns} FROM {table}"))

    empty = sessions[3]
    copy = Notebook(empty)
    for session in sessions[:2]:
        notebook = Notebook(session)
        for defect_id, review in notebook.reviews().items():
            copy.review(defect_id, review, "Kim")
        for frame_id, regions in notebook.drawn().items():
            copy.draw(frame_id, regions[0], "Kim")
        for frame_id in notebook.passed_frames():
            copy.pass_frame(frame_id, "Kim")
        for coil_key, override in notebook.overrides().items():
            copy.override(coil_key, override.verdict, override.who, override.why)
        for subject in notebook.notes():
            copy.note(subject, "Kim", "Seen")
    for table, columns in {
        "reviews": "defect, frame, verdict, type, severity, confidence, x, y, width, height",
        "overrides": "coil, who, verdict, why",
        "notes": "subject",
    }.items():
        released = entries(sessions[0], table, columns) | entries(sessions[1], table, columns)
        written = entries(empty, table, columns)
        assert written
        assert written <= released


def test_frozen_limits_open_and_are_written_in_the_released_form(folder, answers, tmp_path):
    frozen = read_frozen_limits(folder / "data")
    assert {key: asdict(limits) for key, limits in frozen.items()} == answers["frozen_limits"]
    for key, limits in frozen.items():
        save_frozen_limits(tmp_path, key, limits)
    written = (tmp_path / "control-limits.json").read_bytes()
    assert written == (folder / "data" / "control-limits.json").read_bytes()


@pytest.mark.parametrize("measure", ["defects_per_100_m", "tension"])
def test_charts_have_the_released_points_and_signals(sessions, station, answers, measure):
    expected = answers["charts"][measure]
    selection = Selection(sessions, Filter(product="Structural"), station)
    (trend,) = trends_of(selection, ChartQuery(measure), station.data_dir)
    assert trend.frozen
    assert trend.times.tolist() == expected["times"]
    assert trend.series.values.tolist() == pytest.approx(expected["values"])
    for line in ("points", "centre", "lower", "upper", "broken"):
        assert getattr(trend.chart, line).tolist() == pytest.approx(expected[line])
    assert trend.capability == pytest.approx(expected["capability"])
    assert {str(at): name for at, name in trend.model_changes.items()} == expected["model_changes"]
    signals = [(signal.first, signal.text, signal.note) for signal in trend.signals]
    assert signals == [(s["first"], s["text"], s["note"]) for s in expected["signals"]]


def test_kept_frames_and_close_ups_open(sessions, answers):
    for session in sessions:
        released = answers["kept_frames"][session.name]
        kept = {frame.id: session.kept_image(frame.id) for frame in session.frames.kept()}
        assert list(map(str, kept)) == list(released)
        exact_ids = [frame_id for frame_id, image in kept.items() if image.exact]
        assert exact_ids == answers["exact_frames"][session.name]
        for frame_id in exact_ids:  # The pixels of the others depend on the JPEG decoder.
            assert sha256(kept[frame_id].image) == released[str(frame_id)]
        close_ups = [session.defects.close_up(defect) for defect in session.defects.all()]
        assert answers["close_ups"][session.name] == {
            str(c.defect.id): [c.preview.width, c.preview.height, len(c.mark.outlines)]
            for c in close_ups
        }


def test_replays_show_what_the_release_showed(sessions, answers):
    by_name = {session.name: session for session in sessions}
    for expected in answers["replays"]:
        replay = Replay(by_name[expected["session"]])
        replay.seek(expected["seek"])
        update = replay.poll()
        assert update.info.model.name == expected["model"]
        assert len(update.slices) == expected["slices"]
        assert [close_up.defect.id for close_up in update.close_ups] == expected["close_ups"]
        status = update.status
        released = expected["status"]
        assert status.activity.value == released["activity"]
        assert status.speed_m_per_min == released["speed_m_per_min"]
        assert status.judgement.verdict == released["judgement"]["verdict"]
        assert list(status.judgement.reasons) == released["judgement"]["reasons"]
        assert_same_totals(status.coil, released["coil"])
        assert_same_alarms(status.alarms, released["alarms"])
        names = ("name", "value", "unit", "quality", "age_s", "source", "trained")
        readings = [[getattr(reading, name) for name in names] for reading in status.readings]
        assert readings == [[reading[name] for name in names] for reading in released["readings"]]


def test_the_learnt_model_is_in_use_and_marks_the_same(folder, station, answers):
    choice = ModelChoice(station)
    assert Path(choice.current()) == folder / answers["model_in_use"]["file"]
    image = read_image(folder / "probe.png")
    for name, path in {"learnt": choice.current(), "base": choice.previous()}.items():
        regions = inspect_image(Model(path, "cpu"), image).regions
        assert list(map(described, regions)) == answers["probe"][name]


def test_teaching_results_open_and_are_written_in_the_released_form(sessions, folder, answers):
    paths = {
        Reinspection: reinspection_path(sessions[0].folder),
        Comparison: folder / answers["comparison"]["file"],
    }
    results = {kind: load(path, kind) for kind, path in paths.items()}
    assert results[Reinspection].summary == answers["reinspection"]["summary"]
    assert results[Comparison].verdict == answers["comparison"]["verdict"]
    assert list(map(list, results[Comparison].rows())) == answers["comparison"]["rows"]
    for kind, path in paths.items():
        save(results[kind], folder / "again.json")
        assert (folder / "again.json").read_bytes() == path.read_bytes()


def test_an_unchanged_station_file_carries_on_the_open_coil_and_the_alarms(
    folder, station, answers
):
    expected = answers["restart"]["in_place"]
    last = folder / "data" / answers["sessions"][-1]["name"] / "session.db"
    with closing(sqlite3.connect(last)) as database, database:
        # This makes the folder look as if it had been recorded here. Its digest stays the old one.
        database.execute(
            "UPDATE about SET value = replace(value, ?, ?) WHERE key = 'settings'",
            (RECORDED_IN, json.dumps(str(folder))[1:-1]),
        )
    clock = HandClock()
    clock.pc_ahead_s = expected["now"]
    clock.follow_pc()
    model = Model(ModelChoice(station).current(), "cpu")
    pipeline = resume_pipeline(station, model, clock, trial=False)
    pipeline.tick()
    status = pipeline.status()
    assert_same_totals(status.coil, expected["coil"])
    assert list(status.judgement.reasons) == expected["judgement"]["reasons"]
    released = {a["title"]: (a["active"], a["acknowledged"]) for a in expected["alarms"]}
    assert {a.title: (a.active, a.acknowledged) for a in status.alarms} == released


def test_its_reasons_and_causes_get_their_codes_and_its_files_stay_unchanged(folder, tmp_path):
    (first, *_) = sorted((folder / "data").glob("*/session.db"))
    before = first.read_bytes()
    assert main(["export", str(folder / "data"), "--out", str(tmp_path / "out")]) == 0
    assert first.read_bytes() == before
    coils = read_table(tmp_path / "out" / "coils.csv")
    codes = {code for row in coils for code in row["reason_codes"].split("; ") if code}
    assert {"area_over_limit", "rule_exceeded", "critical_defects", "low_coverage"} <= codes
    assert "text" not in codes
    causes = {row["cause"]: row["cause_code"] for row in read_table(tmp_path / "out" / "gaps.csv")}
    assert (causes["Engine restarted"], len(set(causes.values()))) == ("restarted", 11)
