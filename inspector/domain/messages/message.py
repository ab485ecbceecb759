"""A code with its values, and the one place that renders it."""

import string
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from inspector.domain.defects import type_label
from inspector.domain.messages.codes import Code
from inspector.domain.messages.english import ENGLISH
from inspector.domain.readings import format_value
from inspector.domain.text import valid_unicode

MessageValue: TypeAlias = "str | int | float | Message | tuple[Message, ...]"


@dataclass(frozen=True)
class Message:
    """Numbers are metric and not rounded. The name of each ends in its unit, as in `gap_m`."""

    code: Code
    values: dict[str, MessageValue] = field(default_factory=dict)

    @classmethod
    def of(cls, code: Code, **values: MessageValue) -> "Message":
        return cls(code, {name: _storable(value) for name, value in values.items()})

    @classmethod
    def of_text(cls, text: str) -> "Message":
        """Wraps words that the station did not choose, and so cannot translate."""
        return cls.of(Code.TEXT, text=text)

    @property
    def main_code(self) -> Code:
        """The code of what has happened, without the parts that only say where it has."""
        inner = self.values.get("detail") or self.values.get("items")
        if isinstance(inner, tuple):
            return inner[0].main_code
        if isinstance(inner, Message):
            return inner.main_code
        return self.code if inner is None else Code.TEXT

    @property
    def text(self) -> str:
        return _FORMATTER.vformat(ENGLISH[self.code], (), self.values)


def text_of(message: Message | Code | None) -> str:
    """Returns the words for a message or a bare code. No message gives no words."""
    if message is None:
        return ""
    return message.text if isinstance(message, Message) else Message(message).text


def _storable(value: Any) -> Any:
    """Converts NumPy's numbers, and the parts of a file's name that are not Unicode."""
    if isinstance(value, str):
        return valid_unicode(value)
    return value.item() if hasattr(value, "item") else value


class _Formatter(string.Formatter):
    """Adds nested messages, and four formats, to those of `str.format`."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.text
        if isinstance(value, tuple):
            return ", ".join(message.text for message in value)
        match format_spec.split(":"):
            case ["plural", one, several]:
                return one if value == 1 else several
            case ["label"]:
                return type_label(value)
            case ["reading"]:
                return format_value(value)
            case ["words"]:
                return str(value).replace("_", " ")
        return format(value, format_spec)


_FORMATTER = _Formatter()
