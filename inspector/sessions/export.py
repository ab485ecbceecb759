"""Exports sessions as CSV tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from inspector.domain.findings import area_percent
from inspector.domain.grading import grade
from inspector.domain.messages.message import text_of
from inspector.sessions.csv_files import Row, escaped, write_table
from inspector.sessions.history import StoredCoil, coil_records
from inspector.sessions.ignored_lanes import ignored_lanes
from inspector.sessions.notebook import Notebook
from inspector.sessions.session import Session

_DIGITS = 4
COIL_COLUMNS = (
    "session",
    "coil",
    "product",
    "start",
    "end",
    "length_m",
    "inspected_m",
    "gap_m",
    "coverage_percent",
    "area_percent",
    "defects",
    "critical",
    "grade",
    "verdict",
    "reasons",
    "station_verdict",
    "overridden_by",
    "override_reason",
    "simulated",
    "reason_codes",
)


class _Table(NamedTuple):
    """A table whose rows each belong to one session. It also gets `session` and `simulated`."""

    name: str
    columns: str  # The names, with spaces between them.
    rows_of: Callable[[Session], Iterator[Row]]
    code_column: str | None = None  # It is the last cell of each row, and follows `simulated`.


def export(sessions: Sequence[Session], out: Path) -> list[Path]:
    """Writes every table into the folder `out`, and returns the files."""
    out.mkdir(parents=True, exist_ok=True)
    paths = []
    for table in _TABLES:
        path = out / f"{table.name}.csv"
        header = ["session", *table.columns.split(), "simulated"]
        if table.code_column:
            header.append(table.code_column)
        write_table(path, header, _rows_of_all(sessions, table))
        paths.append(path)
    coils_path = out / "coils.csv"
    write_table(coils_path, COIL_COLUMNS, coil_rows(coil_records(sessions)))
    return [*paths, coils_path]


def coil_rows(records: Iterable[StoredCoil]) -> Iterator[Row]:
    """Yields a row for each coil. One that ran through several sessions names the last of them."""
    for record in records:
        coil = record.coil
        session = record.sessions[-1]
        time_text = _time_formatter(session)
        row = (
            session.name,
            coil.id,
            coil.product,
            time_text(coil.started_at),
            time_text(coil.ended_at) if coil.ended_at else None,
            _rounded(coil.length_m),
            _rounded(coil.inspected_m),
            _rounded(coil.gap_m),
            _rounded(coil.coverage_percent),
            _rounded(coil.area_percent),
            coil.defects,
            coil.critical,
            record.judgement.grade,
            record.verdict,
            "; ".join(record.judgement.reasons),
            record.judgement.verdict,
            record.override.who if record.override else None,
            record.override.why if record.override else None,
            int(session.settings.is_simulated),
            "; ".join(record.judgement.reason_codes),
        )
        yield [escaped(cell) for cell in row]


def _rows_of_all(sessions: Sequence[Session], table: _Table) -> Iterator[Row]:
    for session in sessions:
        name = escaped(session.name)
        simulated = int(session.settings.is_simulated)
        for row in table.rows_of(session):
            if table.code_column:
                *cells, code = row
                yield name, *cells, simulated, code
            else:
                yield name, *row, simulated


def _time_formatter(session: Session) -> Callable[[float], str]:
    zone = session.settings.quality.time_zone or timezone(timedelta(seconds=session.utc_offset_s))
    return lambda time: datetime.fromtimestamp(time, zone).isoformat(timespec="milliseconds")


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, _DIGITS)


def _coil_ids(session: Session) -> dict[int, object]:
    return {key: escaped(coil_id) for key, coil_id in session.coils.ids().items()}


def _frame_rows(session: Session) -> Iterator[Row]:
    settings = session.settings
    time_text = _time_formatter(session)
    coil_ids = _coil_ids(session)
    labels = {model_id: escaped(use.model.label) for model_id, use in session.models().items()}
    cameras = [(escaped(view.name), view.side) for view in session.views]
    grades_by_coil = {}
    for result in session.coils.all():
        _, product = settings.quality.rule_set(result.coil.product)
        grades_by_coil[result.coil.key] = product.grades
    for frame in session.frames.summaries():
        percent = area_percent(frame.defect_px, frame.strip_px)
        grades = grades_by_coil.get(frame.coil) or settings.grades
        yield (
            time_text(frame.time),
            *cameras[frame.camera],
            frame.number,
            coil_ids.get(frame.coil),
            frame.position_m,
            frame.length_m,
            _rounded(percent),
            escaped(grade(percent, grades)),
            frame.defects,
            labels[frame.model],
            escaped(frame.origin),
        )


def _defect_rows(session: Session) -> Iterator[Row]:
    time_text = _time_formatter(session)
    coil_ids = _coil_ids(session)
    for defect in session.defects.summaries():
        yield (
            defect.id,
            time_text(defect.time),
            coil_ids.get(defect.coil),
            defect.side,
            escaped(defect.type),
            defect.severity,
            defect.confidence,
            defect.critical,
            defect.position_m,
            defect.across_mm,
            defect.length_mm,
            defect.width_mm,
            defect.area_mm2,
        )


def _gap_rows(session: Session) -> Iterator[Row]:
    time_text = _time_formatter(session)
    coil_ids = _coil_ids(session)
    for gap in session.gaps.all():
        view = session.views[gap.camera]
        yield (
            time_text(gap.time),
            escaped(view.name),
            view.side,
            coil_ids.get(gap.coil_key),
            _rounded(gap.position_m),
            _rounded(gap.length_m),
            text_of(gap.cause),
            gap.cause.value,
        )


def _ignored_lane_rows(session: Session) -> Iterator[Row]:
    coil_ids = _coil_ids(session)
    for lane in ignored_lanes(session):
        yield (
            coil_ids.get(lane.coil_key),
            escaped(lane.view.name),
            lane.view.side,
            *lane.columns,
            _rounded(lane.from_mm),
            _rounded(lane.to_mm),
        )


def _reading_rows(session: Session) -> Iterator[Row]:
    time_text = _time_formatter(session)
    for reading in session.readings.all():
        yield (
            time_text(reading.time),
            escaped(reading.name),
            escaped(reading.value),
            reading.quality.value,
            escaped(reading.source),
        )


def _alarm_rows(session: Session) -> Iterator[Row]:
    time_text = _time_formatter(session)
    for event in session.alarms.events():
        alarm = event.alarm
        row = (
            time_text(event.time),
            event.action,
            alarm.name,
            alarm.title,
            alarm.priority,
            alarm.count,
            alarm.detail,
            alarm.evidence[0].defect if alarm.evidence else None,
            event.who,
            event.note,
            alarm.detail_message.main_code,
        )
        yield [escaped(cell) for cell in row]


def _action_rows(session: Session) -> Iterator[Row]:
    time_text = _time_formatter(session)
    for record in session.actions.all():
        row = (
            time_text(record.time),
            record.who,
            record.action,
            record.detail,
            record.action_message.code,
        )
        yield [escaped(cell) for cell in row]


def _note_rows(session: Session) -> Iterator[Row]:
    for subject, note in Notebook(session).notes().items():
        position_m = subject.segment * session.settings.quality.subgroup_m
        row = (session.coils.id_of(subject.coil_key), position_m, subject.measure, note)
        yield [escaped(cell) for cell in row]


_TABLES = (
    _Table(
        "frames",
        "time camera side frame coil position_m length_m area_percent grade defects model file",
        _frame_rows,
    ),
    _Table(
        "defects",
        "defect time coil side type severity confidence critical position_m across_mm "
        "length_mm width_mm area_mm2",
        _defect_rows,
    ),
    _Table("gaps", "time camera side coil position_m length_m cause", _gap_rows, "cause_code"),
    _Table(
        "ignored_lanes",
        "coil camera side first_column after_last_column from_mm to_mm",
        _ignored_lane_rows,
    ),
    _Table("readings", "time name value quality source", _reading_rows),
    _Table(
        "alarms",
        "time action name title priority count detail defect who note",
        _alarm_rows,
        "detail_code",
    ),
    _Table("actions", "time who action detail", _action_rows, "action_code"),
    _Table("notes", "coil position_m measure note", _note_rows),
)
