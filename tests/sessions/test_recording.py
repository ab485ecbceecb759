import csv
import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import datetime
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from inspector.cli import main
from inspector.domain.errors import InspectorError
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import text_of
from inspector.engine.recording import record_queue
from inspector.engine.recording.recovery import recover
from inspector.link.commands import Acknowledge, Enter
from inspector.link.messages import Request
from inspector.sessions import database
from inspector.sessions.errors import DamagedError
from inspector.sessions.history import coil_records
from inspector.sessions.replay import Replay
from inspector.sessions.retention import make_room
from inspector.sessions.session import Session, Sessions
from inspector.sessions.writer import SessionWriter
from tests.support import HandClock, Line, frames, order, titles

IMAGES = frames(12, [(300, 1024), (200, 2400)])


def lengths(folder):
    sessions = Sessions(folder)
    inspected_m = sum(frame.length_m for session in sessions for frame in session.frames.all())
    gap_m = sum(gap.length_m for session in sessions for gap in session.gaps.all())
    return [round(inspected_m, 6), round(gap_m, 6)]


def exported(folder, table):
    assert main(["export", str(folder), "--out", str(folder / "csv")]) == 0
    with (folder / "csv" / f"{table}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def recorded(steel, tmp_path):
    line = Line(steel, tmp_path)
    line.feed(*IMAGES[:6], coil_id="=1+1", readings={"tension": -4.5})
    order(line.pipeline, Acknowledge("defect:hole", 1))
    line.number += 2
    line.feed(*IMAGES[8:], coil_id="Straße", coil_position_m=0.256, readings={"tension": 41.0})
    line.stop()
    return line


def test_export_has_every_table_and_keeps_text_as_text(recorded, tmp_path):
    tables = {
        name: exported(tmp_path, name)
        for name in ("frames", "defects", "gaps", "readings", "alarms", "coils")
    }
    assert {row["session"] for rows in tables.values() for row in rows} == {
        Sessions(tmp_path)[0].name
    }
    assert [(r["coil"], r["grade"], r["verdict"], r["gap_m"]) for r in tables["coils"]] == [
        ("'=1+1", "A", "hold", "0.0"),
        ("Straße", "A", "hold", "0.256"),
    ]
    assert [(row["type"], round(float(row["position_m"]), 2)) for row in tables["defects"]] == [
        ("hole", 0.5),
        ("hole", 0.42),
    ]
    assert [(r["name"], r["value"], r["quality"]) for r in tables["readings"]] == [
        ("tension", "-4.5", "good"),
        ("tension", "41.0", "good"),
    ]
    assert ("acknowledged", "Kim") in [(row["action"], row["who"]) for row in tables["alarms"]]
    assert (len(tables["frames"]), tables["gaps"][0]["cause"]) == (10, "Frames lost")
    assert datetime.fromisoformat(tables["frames"][0]["time"]).timestamp() == pytest.approx(
        1_800_000_000.128, abs=0.002
    )


def test_replay_tells_what_the_engine_told(recorded, tmp_path):
    live, replay = recorded.pipeline.update(Request()), Replay(Sessions(tmp_path)[0])
    replay.seek(1e12)
    again = replay.poll()
    assert [c.defect for c in again.close_ups] == [c.defect for c in live.close_ups]
    assert [s.stretch for s in again.slices] == [s.stretch for s in live.slices]
    assert [s.marks for s in again.slices] == [s.marks for s in live.slices]
    assert (again.status.coil, replay.poll()) == (live.status.coil, None)
    replay.seek_run(0.6)
    then = replay.poll().status
    assert (then.coil.id, then.coil.length_m, then.coil.defects) == ("=1+1", pytest.approx(0.64), 1)
    assert ([alarm.title for alarm in then.alarms], then.readings[0].value) == (["Hole"], -4.5)


def test_replay_plays_steps_and_jumps(recorded, tmp_path):
    replay = Replay(Sessions(tmp_path)[0], (clock := HandClock()).uptime_s)
    assert len(replay.poll().slices) == 1
    replay.playing, replay.speed, clock.now = True, 2, 0.2
    assert len(replay.poll().slices) == 3
    replay.step(-1)
    assert (replay.playing, replay.run_m) == (False, pytest.approx(0.384))
    replay.seek(0)
    first = replay.go_to_defect(1)
    assert [first.defect.id, replay.go_to_defect(1, first.defect.id).defect.id] == [1, 2]
    assert replay.go_to_defect(1, 2) is None
    replay.seek(0)
    assert replay.go_to_alarm(1)
    assert [alarm.title for alarm in replay.poll().status.alarms] == ["Hole"]


@pytest.mark.parametrize(
    ("policy", "kept"),
    [
        ({}, [0, 2, 3, 4, 5, 8, 9, 10]),
        ({"frames": "all", "lossless": True}, list(range(12))),
        ({"frames": "none"}, []),
    ],
)
def test_frames_are_kept_by_policy_in_one_file(steel, tmp_path, policy, kept):
    line = Line(steel, tmp_path, recording=policy)
    for image in IMAGES:
        line.feed(image)
    line.stop()
    (session,) = Sessions(tmp_path)
    assert [frame.number for frame in session.frames.kept()] == kept
    assert sorted(path.name for path in session.folder.iterdir())[: 1 + bool(kept)] == [
        "frames-0000.bin"
    ] * bool(kept) + ["session.db"]
    for frame in session.frames.kept():
        picture = session.kept_image(frame.id)
        assert (
            np.array_equal(picture.image, IMAGES[frame.number])
            == picture.exact
            == ("lossless" in policy)
        )


def test_after_a_crash_the_session_is_closed_and_the_coil_and_alarms_go_on(demo, tmp_path):
    crashed = Line(demo, tmp_path)
    order(crashed.pipeline, Enter("tension", "44"))
    crashed.feed(*IMAGES[:6], coil_id="A")
    clock = HandClock()
    clock.pc_ahead_s += 2
    clock.follow_pc()
    before = recover(tmp_path).resumed(crashed.pipeline.station, clock.time(), trial=False)
    line = Line(demo, tmp_path, clock, before)
    line.number += 3
    line.feed(*IMAGES[9:], coil_id="A")
    assert [(alarm.title, alarm.count) for alarm in line.pipeline.status().alarms] == [("Hole", 2)]
    assert line.pipeline.line.entries() == {"tension": (44, "Kim")}
    line.stop()
    (record,) = coil_records(sessions := Sessions(tmp_path))
    assert [session.ended for session in sessions] == ["interrupted", "stopped"]
    assert (
        (record.coil.inspected_m, record.coil.gap_m)
        == pytest.approx(lengths(tmp_path))
        == (1.152, 0.384)
    )
    assert (record.coil.critical, sessions[1].gaps.all()[0].cause) == (2, Code.RESTARTED)


@pytest.mark.parametrize("why", ["hours", "clock"])
def test_a_new_session_carries_the_coil_and_its_alarms(steel, tmp_path, why):
    line = Line(steel, tmp_path, recording={"session_hours": 0.002 if why == "hours" else 8})
    line.feed(*IMAGES[:6], step_s=1)
    line.clock.pc_ahead_s -= 3600 * (why == "clock")
    line.feed(*IMAGES[6:], step_s=1)
    assert ("Clock changed" in titles(line.pipeline)) == (why == "clock")
    line.stop()
    (record,) = coil_records(sessions := Sessions(tmp_path))
    assert (len(sessions), record.coil.defects, lengths(tmp_path)) == (2, 2, [1.536, 0])
    assert all(
        [e for e in session.alarms.events() if e.alarm.key == "defect:hole"] for session in sessions
    )
    assert recover(tmp_path).alarms[0].count == 2


def test_a_full_disk_alarms_sheds_in_order_and_loses_no_length(steel, tmp_path, monkeypatch):
    monkeypatch.setattr(record_queue, "MAX_IMAGE_BYTES", 200_000)
    monkeypatch.setattr(record_queue, "MAX_RECORDS", 8)
    line = Line(steel, tmp_path, recording={"frames": "all"})
    line.feed(IMAGES[0])
    records = line.recorder._writer._database
    records.execute("PRAGMA query_only = ON")
    for image in IMAGES[1:]:
        line.feed(image)
    assert set(titles(line.pipeline)) == {"Hole", "Cannot save"}
    records.execute("PRAGMA query_only = OFF")
    line.stop()
    (session,) = Sessions(tmp_path)
    assert sum(lengths(tmp_path)) == pytest.approx(1.536)
    assert len(session.frames.kept()) < len(session.frames.all()) < 12
    assert (
        [text_of(gap.cause) for gap in session.gaps.all()],
        len([d for d in session.defects.all() if d.critical]),
    ) == (
        ["Not recorded"],
        2,
    )


def test_a_nearly_full_disk_keeps_records_without_pictures(steel, tmp_path):
    line = Line(steel, tmp_path, recording={"min_free_gb": 1e9})
    line.feed(*IMAGES)
    assert set(titles(line.pipeline)) == {"Hole", "Pictures not saved", "Disk space low"}
    (session,) = Sessions(tmp_path)
    assert (session.frames.kept(), len(session.defects.all())) == ([], 2)


def test_a_stuck_disk_holds_nothing_up(steel, tmp_path, monkeypatch):
    line, free = Line(steel, tmp_path), threading.Event()
    write = SessionWriter.write
    monkeypatch.setattr(SessionWriter, "write", lambda *a, **k: free.wait(60) and write(*a, **k))
    line.recorder.start()
    for line.clock.now, image in enumerate(IMAGES):
        line.pipeline.step(Frame(line.clock.now, image))
    line.recorder.report()
    assert set(titles(line.pipeline)) == {"Hole", "Cannot save"}
    free.set()
    line.recorder.close()
    assert lengths(tmp_path) == [1.536, 0]


def test_retention_goes_by_age_then_space_spares_pins_and_says_so(steel, tmp_path, monkeypatch):
    for days_ago in (200, 100, 3, 0.5, 0):
        (clock := HandClock()).pc_ahead_s -= days_ago * 86_400
        clock.follow_pc()
        (line := Line(steel, tmp_path, clock, recording={"keep_days": 2.5})).feed(IMAGES[0])
        line.stop()
    pinned, old, recent, today, current = Sessions(tmp_path)
    pinned.set_pinned(True)

    def remove():
        return [m.text for m in make_room(line.pipeline.station, clock.time(), current.folder)]

    assert remove() == [f"Removed {old.name}, which was over 2.5 days old"]
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    assert [text.split(",")[0] for text in remove()] == [
        f"Removed the whole frames of {recent.name}",
        f"Removed the whole frames of {today.name}",
        f"Removed the whole frames of {current.name}",
    ]
    assert [bool(session.kept_image(1)) for session in Sessions(tmp_path)] == [
        True,
        False,
        False,
        False,
    ]


def test_a_wrong_date_removes_nothing(steel, tmp_path):
    (line := Line(steel, tmp_path)).feed(IMAGES[0])
    line.clock.pc_ahead_s += 365 * 86_400
    line.feed(*IMAGES)
    _, current = Sessions(tmp_path)
    assert not list(make_room(line.pipeline.station, line.clock.time(), current.folder))


def test_a_session_that_is_held_open_is_hidden_and_removed_later(steel, tmp_path, monkeypatch):
    (line := Line(steel, tmp_path, recording={"keep_days": 1})).feed(IMAGES[0])
    line.stop()
    (old,) = window = Sessions(tmp_path)
    arguments = line.pipeline.station, line.clock.time() + 2 * 86_400, tmp_path / "current"
    with monkeypatch.context() as windows:
        windows.setattr("pathlib.Path.unlink", Mock(side_effect=PermissionError))
        assert len(list(make_room(*arguments))) == 1
    window.refresh()
    assert (len(window), old.folder.exists()) == (0, True)
    assert not list(make_room(*arguments))
    assert not old.folder.exists()


@pytest.mark.parametrize(("error", "sessions"), [(ValueError, 1), (DamagedError, 2)])
def test_records_that_can_never_be_saved_are_an_alarm_and_recording_goes_on(
    steel, tmp_path, monkeypatch, error, sessions
):
    (line := Line(steel, tmp_path)).feed(IMAGES[0])
    with monkeypatch.context() as patch:
        patch.setattr(SessionWriter, "write", Mock(side_effect=error("bad")))
        line.feed(IMAGES[1])
    assert "Cannot save" in titles(line.pipeline)
    line.feed(IMAGES[2])
    line.stop()
    assert len(Sessions(tmp_path)) == sessions
    assert lengths(tmp_path)[0] >= 0.256


def test_a_copied_coil_opens_alone_and_holds_nothing_of_the_others(recorded, tmp_path):
    out = tmp_path / "usb" / "stick"
    assert (
        main(
            [
                "copy",
                str(tmp_path),
                "--out",
                str(out),
                "--coil",
                "STRASSE",
            ]
        )
        == 0
    )
    (copy,) = Sessions(out)
    assert [row["coil"] for row in exported(copy.folder, "defects")] == ["Straße"]
    assert b"=1+1" not in (copy.folder / "session.db").read_bytes()
    assert Replay(copy).go_to_defect(1).preview.data
    assert copy.pinned
    assert all(copy.kept_image(frame.id) for frame in copy.frames.kept())


def test_a_damaged_session_is_named_and_the_others_open(recorded, steel, tmp_path, capsys):
    (line := Line(steel, tmp_path, HandClock(9))).feed(*IMAGES)
    line.stop()
    first, last = (session.folder for session in Sessions(tmp_path))
    for file, size in ((last / "session.db", 9000), (first / "frames-0000.bin", 100)):
        file.write_bytes(file.read_bytes()[:size])
    assert main(["export", str(tmp_path), "--out", str(tmp_path / "csv")]) == 1
    assert last.name in capsys.readouterr().err
    assert (recover(tmp_path), Replay(Session(first)).poll().slices[0].preview.data) == (None, b"")


def test_an_older_format_is_migrated_and_a_later_one_refused(recorded, tmp_path):
    path = Sessions(tmp_path)[0].folder / "session.db"
    later = (*database.SESSION_FORMATS, "ALTER TABLE defects ADD COLUMN depth_mm DEFAULT 7")
    assert database.open_to_read(path, later).execute(
        "SELECT total(depth_mm) FROM defects"
    ).fetchone() == (14,)
    with pytest.raises(InspectorError, match="later version"):
        Session(path.parent)


def test_a_reader_cannot_change_the_records(recorded, tmp_path):
    path = Sessions(tmp_path)[0].folder / "session.db"
    reader = database.open_to_read(path, database.SESSION_FORMATS)
    with closing(reader), pytest.raises(sqlite3.OperationalError, match="readonly"):
        reader.execute("DELETE FROM defects")
