"""The stored form of something that a person or the station did."""

from typing import NamedTuple

from inspector.sessions.records import ActionRecord


class ActionRow(NamedTuple):
    time: float
    who: str
    action: str
    detail: str


def action_to_row(record: ActionRecord) -> ActionRow:
    return ActionRow(time=record.time, who=record.who, action=record.action, detail=record.detail)


def action_from_row(row: ActionRow) -> ActionRecord:
    return ActionRecord(time=row.time, who=row.who, action=row.action, detail=row.detail)
