"""The alarm sound."""

import logging
import sys
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QUrl

from inspector.resources import RESOURCES
from inspector.ui.shell.system import SOUND, missing_packages, remedy

if TYPE_CHECKING:
    from PySide6.QtMultimedia import QSoundEffect

log = logging.getLogger(__name__)


class Horn(QObject):
    """Plays the alarm sound. On a PC without sound, `fault` says why nothing can be heard."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.sounding = False
        self._effect: QSoundEffect | None = None
        self.fault = ""
        missing = missing_packages(SOUND) if sys.platform == "linux" else []
        if missing:
            self.fault = f"No alarm sound: install {' '.join(debian for debian, _ in missing)}"
            log.warning(
                "The alarm sound needs system libraries that are missing.\n%s", remedy(SOUND)
            )
            return
        from PySide6.QtMultimedia import QMediaDevices  # It does not load without those libraries.

        QMediaDevices(self).audioOutputsChanged.connect(self._open)
        self._open()

    def set_sounding(self, sounding: bool) -> None:
        if self._effect is not None and sounding != self.sounding:
            if sounding:
                self._effect.play()
            else:
                self._effect.stop()
        self.sounding = sounding

    def _open(self) -> None:
        from PySide6.QtMultimedia import QMediaDevices, QSoundEffect

        if self._effect is not None:
            self._effect.stop()
            self._effect.deleteLater()
        device = QMediaDevices.defaultAudioOutput()
        self._effect = None
        self.sounding = False
        self.fault = "No alarm sound: no audio device" if device.isNull() else ""
        if not self.fault:
            self._effect = QSoundEffect(device, self)
            self._effect.setSource(QUrl.fromLocalFile(RESOURCES / "alarm.wav"))
            self._effect.setLoopCount(QSoundEffect.Loop.Infinite.value)
