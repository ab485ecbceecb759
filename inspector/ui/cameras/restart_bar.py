"""Says when the station file is not in force yet, and restarts the station with it."""

from PySide6.QtWidgets import QWidget

from inspector.domain.faults import Fault
from inspector.ui.cameras.settings import NO_FILE, CameraSettings
from inspector.ui.client.context import PageContext
from inspector.ui.common.widgets import Button, Paragraph, choose_answer, column

_RESTART = "Restart now"
_NOT_IN_FORCE = "The saved settings come into force when the station restarts."
_CONSEQUENCES = (
    "Inspection stops for a few seconds. The present coil ends there, and is held if strip passes "
    "unseen. So restart while the line stands between two coils, if you can."
)
# A changed camera gets new references, which would end these alarms with their cause still there.
_FROM_REFERENCE = {Fault.BAD_LIGHT.code, Fault.OUT_OF_FOCUS.code, Fault.CAMERA_DECLINING.code}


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
        text = _CONSEQUENCES
        answers = [_RESTART, "Cancel"]
        alarms = self._context.engine.state.alarms
        if doubts := [alarm for alarm in alarms if alarm.active and alarm.name in _FROM_REFERENCE]:
            text += (
                f"\n\n'{doubts[0].title}' is active. A changed camera takes what it then sees as "
                "normal, so put that right first, or make sure that the picture is good."
            )
            answers.reverse()
        if choose_answer(self, "Restart the station", text, answers) == _RESTART:
            self._context.restart_wanted.emit()
