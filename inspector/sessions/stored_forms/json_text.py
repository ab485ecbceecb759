"""Converts stored forms to and from JSON text."""

from typing import TypeVar

import msgspec

from inspector.sessions.errors import DamagedError

Form = TypeVar("Form")


def to_json(form: object) -> str:
    return msgspec.json.encode(form).decode()


def from_json(text: str, form_type: type[Form]) -> Form:
    """Returns the form that the text holds. Keys that the form does not have are ignored."""
    try:
        return msgspec.json.decode(text, type=form_type)
    except msgspec.DecodeError as error:
        raise DamagedError(f"a stored record cannot be read: {error}") from error
