"""The stored form of an alarm, and of an event in its history."""

from typing import Literal, NamedTuple

from msgspec import Struct

from inspector.domain.alarms import Alarm, AlarmAction, AlarmEvent, Evidence
from inspector.sessions.stored_forms.json_text import from_json, to_json
from inspector.sessions.stored_forms.messages import (
    MessageForm,
    message_from_column,
    message_from_form,
    message_to_column,
    message_to_form,
)


class AlarmForm(Struct, frozen=True):
    key: str
    title: MessageForm | str
    detail: MessageForm | str
    raised_at: float
    total: int
    count: int
    active: bool
    cleared: bool
    acknowledged: bool
    name: str
    priority: Literal["low", "medium", "high"]
    latching: bool
    silenced: bool
    shelved_until: float | None
    shelved_why: str
    evidence: tuple[tuple[str, int], ...]  # Each is a session's name and a defect's id.
    # Version 0.2.0 did not store these two.
    silenced_at: float | None = None
    coil: int | None = None


class AlarmRow(NamedTuple):
    time: float
    action: AlarmAction
    key: str
    who: str
    note: str  # A `MessageForm`, or empty.
    alarm: str  # An `AlarmForm`.


def alarm_to_form(alarm: Alarm) -> AlarmForm:
    return AlarmForm(
        key=alarm.key,
        title=message_to_form(alarm.title_message),
        detail=message_to_form(alarm.detail_message),
        raised_at=alarm.raised_at,
        total=alarm.total,
        count=alarm.count,
        active=alarm.active,
        cleared=alarm.cleared,
        acknowledged=alarm.acknowledged,
        name=alarm.name,
        priority=alarm.priority,
        latching=alarm.latching,
        silenced=alarm.silenced,
        shelved_until=alarm.shelved_until,
        shelved_why=alarm.shelved_why,
        evidence=tuple((evidence.session, evidence.defect) for evidence in alarm.evidence),
        silenced_at=alarm.silenced_at,
        coil=alarm.coil_key,
    )


def alarm_from_form(form: AlarmForm) -> Alarm:
    return Alarm(
        key=form.key,
        title_message=message_from_form(form.title),
        detail_message=message_from_form(form.detail),
        raised_at=form.raised_at,
        total=form.total,
        count=form.count,
        active=form.active,
        cleared=form.cleared,
        acknowledged=form.acknowledged,
        name=form.name,
        priority=form.priority,
        latching=form.latching,
        silenced=form.silenced,
        shelved_until=form.shelved_until,
        shelved_why=form.shelved_why,
        evidence=tuple(Evidence(session=name, defect=number) for name, number in form.evidence),
        silenced_at=form.silenced_at,
        coil_key=form.coil,
    )


def alarm_event_to_row(event: AlarmEvent) -> AlarmRow:
    return AlarmRow(
        time=event.time,
        action=event.action,
        key=event.alarm.key,
        who=event.who,
        note=message_to_column(event.note_message),
        alarm=to_json(alarm_to_form(event.alarm)),
    )


def alarm_event_from_row(row: AlarmRow) -> AlarmEvent:
    alarm = alarm_from_form(from_json(row.alarm, AlarmForm))
    return AlarmEvent(
        time=row.time,
        action=row.action,
        alarm=alarm,
        who=row.who,
        note_message=message_from_column(row.note),
    )
