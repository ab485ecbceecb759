"""The stored form of something that a person or the station did."""

from typing import NamedTuple

from inspector.domain.messages.message import Message
from inspector.sessions.records import ActionRecord
from inspector.sessions.stored_forms.messages import (
    message_from_column,
    message_to_column,
)


class ActionRow(NamedTuple):
    time: float
    who: str
    action: str  # A `MessageForm`.
    detail: str  # A `MessageForm`, or empty.


def action_to_row(record: ActionRecord) -> ActionRow:
    return ActionRow(
        time=record.time,
        who=record.who,
        action=message_to_column(record.action_message),
        detail=message_to_column(record.detail_message),
    )


def action_from_row(row: ActionRow) -> ActionRecord:
    return ActionRecord(
        time=row.time,
        who=row.who,
        action_message=message_from_column(row.action) or Message.of_text(""),
        detail_message=message_from_column(row.detail),
    )
