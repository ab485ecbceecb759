"""Sessions as CSV tables that a spreadsheet opens as they are."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from pathlib import Path

from inspector.domain.findings import area_percent
from inspector.domain.grading import grade
from inspector.sessions.history import StoredCoil, coil_records
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session

Row = Sequence[object]
# A spreadsheet would run these as formulas. No number is ever passed as text.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def write_table(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    """With a byte order mark, without which Excel would not take it for UTF-8."""
    draft = path.with_suffix(".part")
    try:
        with draft.open("w", encoding="utf-8-sig", newline="") as file:
            table = csv.writer(file)
            table.writerow(header)
            table.writerows(rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def zone_of(session: Session) -> tzinfo:
    return session.settings.quality.time_zone or timezone(timedelta(seconds=session.utc_offset_s))


def export(sessions: Sequence[Session], out: Path) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    for name, (header, rows) in _TABLES.items():
        write_table(
            out / f"{name}.csv", f"session {header} simulated".split(), _all(sessions, rows)
        )
    write_table(out / "coils.csv", COIL_COLUMNS, coil_rows(coil_records(sessions)))
    return [out / f"{name}.csv" for name in (*_TABLES, "coils")]


COIL_COLUMNS = (
    *("session", "coil", "product", "start", "end", "length_m", "inspected_m", "gap_m"),
    *("coverage_percent", "area_percent", "defects", "critical", "grade", "verdict", "reasons"),
    *("station_verdict", "overridden_by", "override_reason", "simulated"),
)


def coil_rows(records: Iterable[StoredCoil]) -> Iterator[Row]:
    """A coil that ran through several sessions has one row, with the last of them."""
    for record in records:
        coil, judged, override = record.coil, record.judgement, record.override
        session, at = record.sessions[-1], _clock(record.sessions[-1])
        figures = (
            coil.length_m,
            coil.inspected_m,
            coil.gap_m,
            coil.coverage_percent,
            coil.area_percent,
        )
        row = (
            *(
                session.name,
                coil.id,
                coil.product,
                at(coil.started_at),
                coil.ended_at and at(coil.ended_at),
            ),
            *(None if figure is None else round(figure, 4) for figure in figures),
            *(coil.defects, coil.critical, judged.grade, record.verdict, "; ".join(judged.reasons)),
            *(judged.verdict, override and override.who, override and override.why),
            int(session.settings.is_simulated),
        )
        yield list(map(text, row))


def _all(sessions: Sequence[Session], rows: Callable[[Session], Iterator[Row]]) -> Iterator[Row]:
    for session in sessions:
        name, simulated = text(session.name), int(session.settings.is_simulated)
        for row in rows(session):
            yield name, *row, simulated


def _clock(session: Session) -> Callable[[float], str]:
    zone = zone_of(session)
    return lambda time: datetime.fromtimestamp(time, zone).isoformat(timespec="milliseconds")


def _coil_ids(session: Session) -> dict[int, object]:
    return {key: text(name) for key, name in session.query("SELECT key, id FROM coils")}


def _frames(session: Session) -> Iterator[Row]:
    at, coils, station = _clock(session), _coil_ids(session), session.settings
    models = {number: text(model.label) for number, (_, model) in session.models().items()}
    cameras = [(text(view.name), view.side) for view in session.views]
    limits = {
        judged.coil.key: station.quality.rule_set(judged.coil.product)[1].grades
        for judged in session.coils()
    }
    for (
        time,
        camera,
        number,
        coil,
        *place,
        strip_px,
        defect_px,
        count,
        model,
        origin,
    ) in session.stream(
        "SELECT time, camera, number, coil, round(position_m, 4), round(length_m, 4), strip_px, "
        "defect_px, (SELECT count(DISTINCT defect) FROM regions WHERE frame = id), "
        "model, origin FROM frames"
    ):
        area = area_percent(defect_px, strip_px)
        graded = area and round(area, 4), text(grade(area, limits.get(coil) or station.grades))
        where = *cameras[camera], number, coils.get(coil), *place
        yield at(time), *where, *graded, count, models[model], text(origin)


def _defects(session: Session) -> Iterator[Row]:
    at, coils = _clock(session), _coil_ids(session)
    for number, time, coil, side, type_name, *rest in session.stream(
        "SELECT id, time, coil, side, type, severity, round(confidence, 3), critical, "
        "round(position_m, 4), round(across_mm, 1), round(length_mm, 1), round(width_mm, 1), "
        "round(area_mm2, 1) FROM defects"
    ):
        yield number, at(time), coils.get(coil), side, text(type_name), *rest


def _gaps(session: Session) -> Iterator[Row]:
    at, coils = _clock(session), _coil_ids(session)
    for gap in session.gaps("1"):
        view, place = session.views[gap.camera], (round(gap.position_m, 4), round(gap.length_m, 4))
        yield at(gap.time), text(view.name), view.side, coils.get(gap.coil), *place, gap.cause


def _readings(session: Session) -> Iterator[Row]:
    at = _clock(session)
    for name, value, time, quality, source in session.stream("SELECT * FROM readings"):
        yield at(time), text(name), text(value), quality, text(source)


def _alarms(session: Session) -> Iterator[Row]:
    at = _clock(session)
    for event in session.alarm_events("1"):
        alarm, defect = (
            event.alarm,
            event.alarm.evidence[0].defect if event.alarm.evidence else None,
        )
        row = event.action, alarm.name, alarm.title, alarm.priority, alarm.count, alarm.detail
        yield at(event.time), *map(text, (*row, defect, event.who, event.note))


def _actions(session: Session) -> Iterator[Row]:
    at = _clock(session)
    for action in session.actions():
        yield at(action.time), *map(text, (action.who, action.action, action.detail))


def _notes(session: Session) -> Iterator[Row]:
    coils = _coil_ids(session)
    for subject, note in Notebook(session).notes().items():
        coil, segment, measure = subject.split("/", 2)
        yield (
            coils.get(int(coil)),
            int(segment) * session.settings.quality.subgroup_m,
            text(measure),
            text(note),
        )


_TABLES: dict[str, tuple[str, Callable[[Session], Iterator[Row]]]] = {
    "frames": (
        "time camera side frame coil position_m length_m area_percent grade defects model file",
        _frames,
    ),
    "defects": (
        "defect time coil side type severity confidence critical position_m across_mm "
        "length_mm width_mm area_mm2",
        _defects,
    ),
    "gaps": ("time camera side coil position_m length_m cause", _gaps),
    "readings": ("time name value quality source", _readings),
    "alarms": ("time action name title priority count detail defect who note", _alarms),
    "actions": ("time who action detail", _actions),
    "notes": ("coil position_m measure note", _notes),
}
