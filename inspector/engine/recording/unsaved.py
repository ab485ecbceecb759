"""The results that must not be lost, from when they arise until a session holds them."""

from dataclasses import dataclass, field, replace

from inspector.domain.alarms import AlarmEvent
from inspector.sessions.records import CoilResult, DefectRecord, Record

_MAX_KEPT = 300  # Of each kind. The newest are kept.
_MAX_CLOSE_UPS = 4


@dataclass(frozen=True)
class EssentialRecords:
    """Each record comes with the serial number of the first checkpoint that includes it."""

    defects: list[tuple[int, DefectRecord]] = field(default_factory=list)
    coils: list[tuple[int, CoilResult]] = field(default_factory=list)
    alarms: list[tuple[int, AlarmEvent]] = field(default_factory=list)


class UnsavedRecords:
    """Keeps critical defects, verdicts and alarms. It is not thread-safe."""

    def __init__(self, serial: int) -> None:
        self._serial = serial  # Of the last checkpoint.
        self.urgent_serial = 0  # The first checkpoint that includes all that is kept here.
        self._defects: dict[int, tuple[int, DefectRecord]] = {}
        self._coils: dict[int, tuple[int, CoilResult]] = {}
        self._alarms: list[tuple[int, AlarmEvent]] = []

    def add(self, record: Record) -> bool:
        """Keeps the record if it is essential, and returns whether it is."""
        serial = self._serial + 1
        if isinstance(record, CoilResult):
            self._coils[record.coil.key] = (serial, record)
        elif isinstance(record, AlarmEvent) and record.action != "carried":
            self._alarms = [*self._alarms[1 - _MAX_KEPT :], (serial, record)]
        elif isinstance(record, DefectRecord) and record.defect.critical:
            for absorbed in record.absorbed:
                self._defects.pop(absorbed, None)
            self._defects[record.defect.id] = (serial, record)
        else:
            return False
        for records in (self._defects, self._coils):
            if len(records) > _MAX_KEPT:
                del records[next(iter(records))]
        self.urgent_serial = serial
        return True

    def next_serial(self) -> int:
        self._serial += 1
        return self._serial

    def forget_saved(self, serial: int) -> None:
        """Forgets the records that a session holds, now that it holds this checkpoint."""
        self._defects = {key: entry for key, entry in self._defects.items() if entry[0] > serial}
        self._coils = {key: entry for key, entry in self._coils.items() if entry[0] > serial}
        self._alarms = [entry for entry in self._alarms if entry[0] > serial]

    def essentials(self) -> EssentialRecords:
        """Only the newest defects keep their close-ups, so that the crash note stays small."""
        defects = list(self._defects.values())
        older = [
            (serial, replace(record, preview=None)) for serial, record in defects[:-_MAX_CLOSE_UPS]
        ]
        return EssentialRecords(
            defects=older + defects[-_MAX_CLOSE_UPS:],
            coils=list(self._coils.values()),
            alarms=list(self._alarms),
        )
