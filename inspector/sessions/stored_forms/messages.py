"""The stored form of a reason, a cause or a detail.

Format 2 stores a code with its values. Format 1 stored an English sentence in the same place.
"""

import math

import msgspec
from msgspec import Struct

from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message, MessageValue
from inspector.sessions.errors import DamagedError
from inspector.sessions.stored_forms.json_text import to_json
from inspector.sessions.stored_forms.messages_020 import message_of_020_text


class MessageForm(Struct, frozen=True, omit_defaults=True):
    code: Code
    values: dict[str, "str | int | float | MessageForm | tuple[MessageForm, ...] | None"] = {}


def message_to_form(message: Message) -> MessageForm:
    return MessageForm(
        message.code, {name: _value_to_form(value) for name, value in message.values.items()}
    )


def message_from_form(form: MessageForm | str) -> Message:
    if isinstance(form, str):
        return message_of_020_text(form)
    values = {name: _value_from_form(value) for name, value in form.values.items()}
    return Message(form.code, values)


def message_to_column(message: Message | None) -> str:
    """Returns JSON text, or no text for no message."""
    return to_json(message_to_form(message)) if message else ""


def message_from_column(text: str) -> Message | None:
    if not text:
        return None
    try:
        return message_from_form(msgspec.json.decode(text, type=MessageForm))
    except msgspec.DecodeError:
        return message_from_form(text)


def code_from_column(text: str) -> Code:
    """Returns the code of something that has no values, such as the cause of a gap."""
    code = Code.__members__.get(text.upper()) or message_of_020_text(text).code
    if code is Code.TEXT:
        raise DamagedError(f"a stored record cannot be read: {text!r} is not a known code")
    return code


def _value_to_form(value: MessageValue) -> str | float | MessageForm | tuple[MessageForm, ...]:
    if isinstance(value, tuple):
        return tuple(map(message_to_form, value))
    return message_to_form(value) if isinstance(value, Message) else value


def _value_from_form(
    value: str | float | MessageForm | tuple[MessageForm, ...] | None,
) -> MessageValue:
    if value is None:
        return math.nan  # JSON stores a number that is not finite as null.
    if isinstance(value, tuple):
        return tuple(map(message_from_form, value))
    return message_from_form(value) if isinstance(value, MessageForm) else value
