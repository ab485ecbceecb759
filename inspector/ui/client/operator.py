"""Knows who is using the window."""

import getpass

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from inspector.config.secrets import pin_opens
from inspector.domain.errors import InspectorError
from inspector.domain.messages.message import Message
from inspector.ui.common.widgets import ask


class Operator(QObject):
    """The person at the window. Their name is recorded with all that they do."""

    wrong_pin_given = Signal(object)  # It carries the `Message` that says what the PIN was for.

    def __init__(self, window: QWidget, pin_hash: str | None) -> None:
        super().__init__(window)
        self.name = getpass.getuser()
        self._window = window
        self._pin_hash = pin_hash

    def ask_for_pin(self, purpose: Message) -> str | None:
        """Returns the engineer's PIN, or None if the person did not give it.

        A station with no PIN asks nothing, and the result is then an empty text.
        """
        pin_hash = self._pin_hash
        if pin_hash is None:
            return ""
        field = QLineEdit(echoMode=QLineEdit.EchoMode.Password)

        def check() -> None:
            if not pin_opens(field.text(), pin_hash):
                self.wrong_pin_given.emit(purpose)
                raise InspectorError("That is not the engineer's PIN")

        intro = f"The engineer's PIN is needed for {purpose.text}."
        is_given = ask(self._window, "Unlock", {"PIN": field}, check, intro)
        return field.text() if is_given else None
