"""Pins what is written. A change to an expected value here needs a new format and a migration."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from inspector.config.station import Station
from inspector.domain.alarms import Alarm, AlarmEvent, Evidence
from inspector.domain.coils import Coil, Judgement
from inspector.domain.defects import Defect
from inspector.domain.findings import Findings, Region
from inspector.domain.frames import Stretch
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.models import ModelIdentity
from inspector.domain.parameters import Parameter
from inspector.domain.pixels import Box
from inspector.domain.readings import Reading, ReadingQuality
from inspector.link.messages import Activity
from inspector.sessions import records
from inspector.sessions.session import Session
from inspector.sessions.stored_forms.alarms import AlarmForm, alarm_from_form, alarm_to_form
from inspector.sessions.stored_forms.coils import CoilForm, coil_from_form, coil_to_form
from inspector.sessions.stored_forms.json_text import from_json, to_json
from inspector.sessions.writer import SessionWriter

# No field has its default value, so a field that a mapping forgets makes a test fail.
COIL = Coil(
    id="C1",
    inspected_m=1.5,
    gap_m=0.5,
    strip_mm2=900.0,
    defect_mm2=9.0,
    defects=3,
    critical=1,
    key=7,
    start_run_m=20.0,
    started_at=100.0,
    ended_at=110.0,
    named=True,
    partial=True,
    hold_reasons=(Code.SHORT_ID,),
    products_m={"DC01": 2.0},
    rule_counts={"DC01/Pits": 2},
    held_at={Code.SHORT_ID: 105.0},
)
JUDGEMENT = Judgement(
    grade="B", verdict="hold", reason_messages=(Message.of(Code.CRITICAL_DEFECTS, count=1),)
)
ALARM = Alarm(
    key="defect:hole",
    title_message=Message.of_text("Hole"),
    detail_message=Message.of(Code.SENTENCE, detail=Message.of(Code.POSITION, position_m=1.25)),
    raised_at=101.0,
    total=3,
    count=2,
    active=True,
    cleared=True,
    acknowledged=True,
    name="hole",
    priority="medium",
    latching=False,
    silenced=True,
    shelved_until=900.0,
    shelved_why="Trial",
    evidence=(Evidence("s", 4),),
    silenced_at=102.0,
    coil_key=7,
)
MODEL = ModelIdentity("m", "ab", ("hole",), (Parameter("tension", "kN", 2.0, 9.0, ("x",)),), True)
DEFECT = Defect(4, "hole", 3, 0.75, True, 7, "top", 1.0, 21.0, 30.0, 2.0, 1.5, 2.5, 600.0)
REGION = Region("hole", 3, 0.75, Box.sized(5, 6, 4, 2), np.ones((2, 4), bool), 8)
FINDINGS = Findings((256, 640), 1000, (10, 630), (REGION,))
STRETCH = Stretch("C1", 1.0, 21.0, 0.125)
GAP = records.Gap(103.0, 0, 7, 1.5, 21.5, 0.5, Code.FRAMES_LOST)
EVENT = AlarmEvent(104.0, "shelved", ALARM, "Kim", Message(Code.NOT_ACKNOWLEDGED))
READING = Reading("tension", 4.5, 105.0, ReadingQuality.OUT_OF_RANGE, "plc")
ACTION = records.ActionRecord(106.0, "Kim", Message(Code.PINNED), Message.of_text("s"))
STATUS = records.StatusSample(107.0, Activity.BLIND, COIL, 0.25, True, 60.0, 8.0)
RULE = {
    "name": "Pits",
    "allowed": 1,
    "verdict": "reject",
    "types": ["pit"],
    "min_severity": 2,
    "min_length_mm": 3.0,
    "min_width_mm": 4.0,
    "min_area_mm2": 5.0,
    "side": "top",
    "zone": "edge",
    "edge_mm": 6.0,
}
QUALITY = {
    "product_from": "grade",
    "products": {
        "default": {
            "grades": {"A": 0.5},
            "min_coverage_percent": 90.0,
            "min_piece_m": 20.0,
            "rules": [RULE],
            "specifications": {"tension": {"low": 1.0, "high": 8.0}},
        }
    },
    "subgroup_m": 50.0,
    "roll_diameters_mm": {"Work": 400.0},
    "shifts": {"Day": "07:00:00"},
    "time_zone": "Europe/Berlin",
}


@pytest.fixture
def station(tmp_path):
    camera = {
        "source": {"kind": "simulator"},
        "mm_per_px": {"across": 0.5, "along": 0.25},
        "offset_mm": {"across": 3},
    }
    return Station.model_validate(
        {
            "name": "Line 1",
            "data_dir": tmp_path,
            "cameras": [camera],
            "parameters": {"tension": {"unit": "kN"}},
            "grades": {"A": 1.0},
            "quality": QUALITY,
        }
    )


@pytest.fixture
def folder(station):
    written = [
        records.FrameRecord(101.0, 0, 9, 7, STRETCH, FINDINGS, (4,), 5.0, "a.png", MODEL),
        records.DefectRecord(101.0, DEFECT),
        records.CoilResult(COIL, JUDGEMENT),
        records.ReadingsSample(7, 0, 1, {"tension": 4.5}),
        GAP,
        EVENT,
        READING,
        ACTION,
        STATUS,
    ]
    with closing(SessionWriter(station, records.NewSession("s", 100.0, MODEL, "CPU"))) as writer:
        writer.write(written, b"state", with_images=True)
    return writer.folder


def stored_rows(folder, table):
    with closing(sqlite3.connect(folder / "session.db")) as database:
        return database.execute(f"SELECT * FROM {table}").fetchall()


STORED_COIL = (
    '{"id":"C1","inspected_m":1.5,"gap_m":0.5,"strip_mm2":900.0,"defect_mm2":9.0,"defects":3,'
    '"critical":1,"key":7,"start_run_m":20.0,"started_at":100.0,"ended_at":110.0,"named":true,'
    '"partial":true,"doubts":["short_id"],"products_m":{"DC01":2.0},"hits":{"DC01/Pits":2},'
    '"doubted_at":{"short_id":105.0}}'
)
STORED_JUDGEMENT = (
    '{"grade":"B","verdict":"hold","reasons":[{"code":"critical_defects","values":{"count":1}}]}'
)
STORED_ALARM = (
    '{"key":"defect:hole","title":{"code":"text","values":{"text":"Hole"}},"detail":'
    '{"code":"sentence","values":{"detail":{"code":"position","values":{"position_m":1.25}}}},'
    '"raised_at":101.0,"total":3,"count":2,'
    '"active":true,"cleared":true,"acknowledged":true,"name":"hole","priority":"medium",'
    '"latching":false,"silenced":true,"shelved_until":900.0,"shelved_why":"Trial",'
    '"evidence":[["s",4]],"silenced_at":102.0,"coil":7}'
)
STORED_MODEL = (
    '{"name":"m","sha256":"ab","types":["hole"],"parameters":[{"name":"tension","unit":"kN",'
    '"low":2.0,"high":9.0,"choices":["x"]}],"simulated":true}'
)
# fmt: off
STORED_ROWS = {
    "models": (1, 100.0, STORED_MODEL),
    "coils": (7, "C1", STORED_COIL, STORED_JUDGEMENT),
    "frames": (1, 101.0, 0, 9, 7, 1.0, 21.0, 0.125, 256, 640, 5.0, 1000, 8, 1, "a.png", 0, 640),
    "regions": (1, 4, "hole", 3, 0.75, 5, 6, 4, 2, b"\xfb\x0f\x00"),
    "defects": (4, "hole", 3, 0.75, 1, 7, "top", 1.0, 21.0, 30.0, 2.0, 1.5, 2.5, 600.0, 101.0, 0),
    "gaps": (103.0, 0, 7, 1.5, 21.5, 0.5, "frames_lost"),
    "alarms": (104.0, "shelved", "defect:hole", "Kim", '{"code":"not_acknowledged"}', STORED_ALARM),
    "readings": ("tension", 4.5, 105.0, "out_of_range", "plc"),
    "actions": (106.0, "Kim", '{"code":"pinned"}', '{"code":"text","values":{"text":"s"}}'),
    "moments": (107.0, "blind", 0.25, 1, 60.0, 8.0, 7, 1.5, 0.5, 900.0, 9.0, 3, 1,
                '{"DC01/Pits":2}'),
    "segments": (7, 0, "top", 101.0, 0.125, 125.0, 1, 1.0),
    "tallies": (7, 0, "top", "hole", 3, 1, 1.0),
    "samples": ("tension", 7, 0, None, 4.5, None, None, None),
}
# fmt: on


@pytest.mark.parametrize("table", STORED_ROWS)
def test_each_record_is_written_in_its_stored_form(folder, table):
    assert stored_rows(folder, table) == [STORED_ROWS[table]]


def test_the_settings_are_written_in_their_stored_form(folder):
    about = dict(stored_rows(folder, "about"))
    camera = {"name": "top", "side": "top", "across_mm_per_px": 0.5, "along_mm_per_px": 0.25}
    assert json.loads(about["session_settings"]) == {
        "name": "Line 1",
        "simulated": True,
        "model": "demo",
        "cameras": [{**camera, "left_mm": 3.0, "ignored_columns": [], "backlit": None}],
        "critical_types": ["hole"],
        "units": {"tension": "kN"},
        "grades": {"A": 1.0},
        "quality": QUALITY,
    }


def test_every_field_of_a_coil_and_an_alarm_is_stored_and_read_back():
    assert len(CoilForm.__struct_fields__) == len(vars(COIL))
    assert len(AlarmForm.__struct_fields__) == len(vars(ALARM))
    assert coil_from_form(from_json(to_json(coil_to_form(COIL)), CoilForm)) == COIL
    assert alarm_from_form(from_json(to_json(alarm_to_form(ALARM)), AlarmForm)) == ALARM


def test_a_session_opens_although_the_station_file_no_longer_has_its_keys(folder, station):
    with closing(sqlite3.connect(folder / "session.db")) as database, database:
        database.execute("""UPDATE about SET value = '{"renamed": 1}' WHERE key = 'settings'""")
    with closing(Session(folder)) as session:
        assert session.settings.quality.model_dump() == station.quality.model_dump()
        assert session.views == (station.cameras[0].view,)
