"""What a new engine takes over from the last one."""

import json
import sqlite3
from contextlib import closing

import pytest

from inspector.domain.frames import Frame
from inspector.engine.recording.crash_note import FILE_NAME, CrashNoteWriter
from inspector.engine.recording.recorder import Recorder
from inspector.engine.startup import resume_pipeline
from inspector.link.messages import Request
from inspector.sessions.history import coil_records
from inspector.sessions.replay import Replay
from inspector.sessions.session import Sessions
from tests.support import HandClock, Line, frames, make_station, titles

IMAGES = frames(30, [(300, 1400)])
REAL_CAMERA = [{"source": {"kind": "pylon", "transport": "gige"}}]
ONE_M_PER_S = {"speed_m_per_min": 60}
PORT = {"kind": "serial", "port": "loop://"}
OUTPUTS = [
    {**PORT, "pin": "dtr", "signal": "stop"},
    {**PORT, "pin": "rts", "signal": "reject", "distance_m": 5},
]


def killed_after_a_hole(steel, folder):
    """The hole is in the crash note, and not yet in the session."""
    line = Line(steel, folder, outputs=OUTPUTS, test_outputs=True)
    notes = CrashNoteWriter(line.pipeline)
    line.feed(*IMAGES[:5], coil_id="A")
    line.pipeline.step(Frame(5, IMAGES[5], coil_id="A"))
    stop = line.pipeline.station.outputs[0]
    assert not line.pipeline.level(stop)
    notes.write()
    assert line.pipeline.level(stop)
    return line


def restarted(model, station):
    pipeline = resume_pipeline(station, model, HandClock(2.0), trial=False)
    Recorder(pipeline).save()
    return pipeline


def test_a_hole_that_has_switched_an_output_survives_a_kill(steel, tmp_path):
    station = killed_after_a_hole(steel, tmp_path).pipeline.station
    for _ in range(2):  # The second start must not add it again.
        pipeline = restarted(steel, station)
        assert titles(pipeline) == ["Hole", "Engine restarted"]
        assert pipeline.level(station.outputs[0])
        assert len(pipeline.drain()[1].pending_rejects) == 1
        sessions = Sessions(tmp_path)
        assert (
            sum(len([d for d in session.defects.all() if d.critical]) for session in sessions) == 1
        )
        (record,) = coil_records(sessions)
        assert (record.coil.critical, record.verdict) == (1, "hold")
    (evidence,) = pipeline.status().alarms[0].evidence
    (session,) = (session for session in sessions if session.name == evidence.session)
    assert session.defects.close_up(
        next(d for d in session.defects.all() if d.critical)
    ).preview.data


def test_an_output_does_not_wait_for_a_disk_that_hangs(steel, tmp_path):
    line = Line(steel, tmp_path, outputs=OUTPUTS, test_outputs=True)
    CrashNoteWriter(line.pipeline)
    line.pipeline.step(Frame(0, IMAGES[5]))
    stop = line.pipeline.station.outputs[0]
    assert not line.pipeline.level(stop)
    line.clock.now += 0.11
    assert line.pipeline.level(stop)


def test_a_damaged_crash_note_is_passed_over(steel, tmp_path):
    station = killed_after_a_hole(steel, tmp_path).pipeline.station
    note = tmp_path / FILE_NAME
    note.write_bytes(note.read_bytes()[:100])
    assert titles(restarted(steel, station)) == ["Engine restarted"]


def test_a_reject_whose_marker_is_gone_is_reported_with_its_place(steel, tmp_path):
    killed_after_a_hole(steel, tmp_path)
    pipeline = restarted(steel, make_station(data_dir=tmp_path, model="steel"))
    pipeline.tick()
    details = [alarm.detail for alarm in pipeline.status().alarms]
    assert "Coil A is not marked at 0.7 m" in details


def change_state(folder, change):
    (session,) = folder.glob("*/session.db")
    with closing(sqlite3.connect(session)) as database, database:
        change(database)


def killed_in_version_0_2_0(steel, tmp_path, **settings):
    Line(steel, tmp_path, **settings).stop()
    coil = {"id": "K7", "inspected_m": 9.0, "key": 5, "start_run_m": 100.0, "doubts": []}
    coil = {"gap_m": 0, "defects": 0, "critical": 0, "ended_at": None, "partial": False, **coil}
    coil = {"strip_mm2": 1.0, "defect_mm2": 0.0, "started_at": 1.0, "named": True, **coil}
    alarm = {"key": "defect:hole", "title": "Hole", "detail": "", "raised_at": 4.0, "name": "hole"}
    alarm |= {"total": 1, "count": 1, "priority": "high", "latching": True, "evidence": []}
    alarm |= dict.fromkeys(["active", "cleared", "acknowledged", "silenced"], False)
    alarm |= {"shelved_until": None, "shelved_why": ""}
    state = {
        "saved_at": HandClock().time(),
        "running": True,
        "station": "Line 1",
        "settings_digest": "ab",
        "alarms": [alarm],
        "next_defect_id": 8,
        "entries": {"tension": [44.0, "Kim"]},
        "coils": [coil],
        "lanes": [{"next_number": 9, "end_m": 109.0, "frame_m": 0.128}],
        "travel_m": 109.0,
        "m_per_s": 1.0,
        "offset_m": 0.0,
        "rejects": {"0": [[102.5, 103.5]]},
    }
    query = "REPLACE INTO about VALUES ('state', ?)"
    change_state(tmp_path, lambda database: database.execute(query, (json.dumps(state).encode(),)))
    return restarted(steel, make_station(data_dir=tmp_path, model="steel", **settings))


def test_after_an_upgrade_a_real_line_books_its_strip_from_the_first_frame(steel, tmp_path):
    """The old state has no travel. With its old positions, new strip would count as reversed."""
    pipeline = killed_in_version_0_2_0(steel, tmp_path, cameras=REAL_CAMERA, line=ONE_M_PER_S)
    for number, image in enumerate(IMAGES[:5]):
        pipeline.clock.now += 0.128
        pipeline.step(Frame(number, image))
        pipeline.tick()
    coil = pipeline.status().coil
    assert (coil.id != "K7", coil.inspected_m) == (True, pytest.approx(0.64, abs=0.01))


def test_a_lower_coverage_setting_does_not_release_the_coil_that_was_open(steel, tmp_path):
    killed = Line(steel, tmp_path)
    killed.feed(*IMAGES[:3], coil_id="A")
    quality = {"products": {"default": {"min_coverage_percent": 50}}}
    pipeline = restarted(steel, make_station(data_dir=tmp_path, model="steel", quality=quality))
    assert pipeline.status().coil is None


def test_the_state_of_version_0_2_0_opens_and_its_rejects_are_reported(steel, tmp_path):
    pipeline = killed_in_version_0_2_0(steel, tmp_path)
    pipeline.tick()
    details = {alarm.title: alarm.detail for alarm in pipeline.update(Request()).status.alarms}
    assert details["Rejects not marked"] == "Coil K7 is not marked at 2.5 to 3.5 m"
    assert ("Hole" in details, pipeline.line.entries()) == (True, {"tension": (44, "Kim")})


@pytest.mark.parametrize(("is_old", "verdict"), [(False, "hold"), (True, "release")])
def test_a_replay_judges_by_the_coverage_that_was_the_default_then(demo, tmp_path, is_old, verdict):
    line, clean = Line(demo, tmp_path), frames(70)
    line.feed(*clean[:30], None, *clean[31:])
    line.stop()
    if is_old:
        query = "DELETE FROM about WHERE key = 'session_settings'"
        change_state(tmp_path, lambda database: database.execute(query))
    replay = Replay(Sessions(tmp_path)[0])
    replay.seek(1e12)
    assert replay.poll().status.judgement.verdict == verdict


def test_a_replay_shows_a_doubt_only_from_when_it_arose(demo, tmp_path):
    line, clean = Line(demo, tmp_path), frames(25)
    clean[24][:, 420:] = clean[24][:, -1:]
    line.feed(*clean)
    line.stop()
    replay = Replay(Sessions(tmp_path)[0])
    shown = []
    for run_m in (2.0, 3.1):
        replay.seek_run(run_m)
        shown.append(replay.poll().status.judgement.reasons)
    assert shown == [(), ("Strip torn or ended",)]
