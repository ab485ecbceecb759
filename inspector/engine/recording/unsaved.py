"""The results that must not be lost, from when they arise until a session holds them."""

import threading
from dataclasses import dataclass, field, replace

from inspector.domain.alarms import AlarmEvent
from inspector.sessions.records import CoilResult, DefectRecord

_MAX_KEPT = 300  # Of each kind. The newest are kept.
_MAX_PICTURES = 4


@dataclass(frozen=True)
class EssentialRecords:
    """Each record comes with the serial number of the first checkpoint that follows from it."""

    defects: list[tuple[int, DefectRecord]] = field(default_factory=list)
    coils: list[tuple[int, CoilResult]] = field(default_factory=list)
    alarms: list[tuple[int, AlarmEvent]] = field(default_factory=list)


class UnsavedRecords:
    """It keeps critical defects, verdicts and alarms. Only `is_due` is thread-safe."""

    def __init__(self, serial: int) -> None:
        self.serial = serial  # Of the last checkpoint.
        self.is_due = threading.Event()  # There is something new for the crash note.
        self.urgent_serial = 0  # The first checkpoint that follows from all that is kept here.
        self.noted_serial: int | None = None  # None while nothing writes crash notes.
        self._defects: dict[int, tuple[int, DefectRecord]] = {}
        self._coils: dict[int, tuple[int, CoilResult]] = {}
        self._alarms: list[tuple[int, AlarmEvent]] = []

    def add(self, record: DefectRecord | CoilResult | AlarmEvent) -> None:
        serial = self.serial + 1
        if isinstance(record, CoilResult):
            self._coils[record.coil.key] = (serial, record)
        elif isinstance(record, AlarmEvent):
            self._alarms = [*self._alarms[1 - _MAX_KEPT :], (serial, record)]
        elif record.defect.critical:
            for absorbed in record.absorbed:
                self._defects.pop(absorbed, None)
            self._defects[record.defect.id] = (serial, record)
        else:
            return
        for records in (self._defects, self._coils):
            if len(records) > _MAX_KEPT:
                del records[next(iter(records))]
        self.urgent_serial = serial
        self.is_due.set()

    def is_noted(self, serial: int) -> bool:
        """Whether there is no crash note to wait for, up to the checkpoint with this number."""
        return self.noted_serial is None or self.noted_serial >= serial

    def next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def forget_saved(self, serial: int) -> None:
        """A session now holds the checkpoint with this number."""
        self._defects = {key: entry for key, entry in self._defects.items() if entry[0] > serial}
        self._coils = {key: entry for key, entry in self._coils.items() if entry[0] > serial}
        self._alarms = [entry for entry in self._alarms if entry[0] > serial]

    def essentials(self) -> EssentialRecords:
        defects = list(self._defects.values())
        older = [(n, replace(found, picture=None)) for n, found in defects[:-_MAX_PICTURES]]
        coils = list(self._coils.values())
        return EssentialRecords(older + defects[-_MAX_PICTURES:], coils, list(self._alarms))
