"""Says when the station file is not in force yet, and restarts the station with it."""

from PySide6.QtWidgets import QWidget

from inspector.ui.cameras.settings import NO_FILE, CameraSettings
from inspector.ui.client.context import PageContext
from inspector.ui.common.widgets import Button, Paragraph, choose_answer, column

_RESTART = "Restart now"
_NOT_IN_FORCE = "The saved settings come into force when the station restarts."
_CONSEQUENCES = (
    "Inspection stops for a few seconds. The present coil ends there, and is held if strip passes "
    "unseen. So restart while the line stands between two coils, if you can."
)


class RestartBar(QWidget):
    def __init__(self, settings: CameraSettings, context: PageContext) -> None:
        super().__init__()
        self._settings = settings
        self._context = context
        self.text = Paragraph(role="notice" if settings.file else "muted")
        self.restart = Button("Restart the station…", self._restart, role="primary")
        self.setLayout(column(self.text, self.restart))

    def refresh(self) -> None:
        settings = self._settings
        can_restart = bool(settings.file) and settings.needs_restart and not settings.fault
        if settings.file is None:
            self.text.setText(NO_FILE)
        else:
            self.text.setText(_NOT_IN_FORCE if can_restart else settings.fault)
        self.restart.setVisible(can_restart)
        self.setVisible(bool(self.text.text()))

    def _restart(self) -> None:
        if self._settings.unlock() is None:
            return
        answer = choose_answer(self, "Restart the station", _CONSEQUENCES, [_RESTART, "Cancel"])
        if answer == _RESTART:
            self._context.restart_wanted.emit()
