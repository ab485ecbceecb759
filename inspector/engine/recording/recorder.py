"""Takes the engine's records to disk on a thread of its own, so that a disk holds nothing up."""

import logging
import threading
from contextlib import suppress

from inspector.domain.errors import InspectorError
from inspector.domain.faults import Fault
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.timing import Every
from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.recovery import announce_next, last_session, point_at
from inspector.engine.recording.stored_state import encode_state
from inspector.files import free_bytes
from inspector.sessions.disk_space import Shortage, shortage_of
from inspector.sessions.errors import DamagedError, StoreError, UnavailableError
from inspector.sessions.records import NewSession, Record
from inspector.sessions.retention import make_room
from inspector.sessions.writer import SessionWriter, close_interrupted

log = logging.getLogger(__name__)

_EVERY_S = 0.2
_RETENTION_S = 60.0
_SLOW_S = 5.0
_IMAGES_ALARM_OFF_DELAY_S = 10.0
_LAST_WRITE_S = 4.0
_DISK_IS_SLOW = Message(Code.DISK_SLOW)


class Recorder:
    """Records that cannot be written are tried again, while newer ones wait in the queue."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._clock = pipeline.clock
        self._station = pipeline.station
        self._writer: SessionWriter | None = None
        self._retired: SessionWriter | None = None  # It holds the state until the next one does.
        self._pointed = False
        self._records: list[Record] = []
        self._state = Checkpoint()
        self._fault: Message | None = None
        self._shortage: Shortage | None = None  # It is None until the disk has been measured.
        self._free_bytes = 0
        self._images_fault: Message | None = None
        self._images_fault_s = 0.0
        self._saved_s = self._clock.uptime_s()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_saving, name="recorder", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_LAST_WRITE_S)
        if self._fault or self._thread.is_alive():
            why = self._fault or _DISK_IS_SLOW
            log.error(
                "%s: %s. The latest records were not saved.", self._station.data_dir, why.text
            )

    def report(self) -> None:
        """Raises and clears the disk's alarms. The main loop calls it, as a write may be stuck."""
        alarms = self._pipeline.alarms
        now_s = self._clock.uptime_s()
        dropped = self._pipeline.records.take_dropped()
        if dropped.images:
            self._lose_images(_DISK_IS_SLOW)
        is_slow = now_s - self._saved_s > _SLOW_S or dropped.records > 0
        is_not_recording = self._fault is not None or is_slow
        if is_not_recording:
            why = self._fault or _DISK_IS_SLOW
            detail = Message.of(Code.NOT_RECORDING, folder=str(self._station.data_dir), why=why)
            alarms.begin_fault(Fault.CANNOT_SAVE, detail)
        else:
            alarms.end_fault(Fault.CANNOT_SAVE)
        is_recent = now_s - self._images_fault_s < _IMAGES_ALARM_OFF_DELAY_S
        if self._images_fault and is_recent and not is_not_recording:
            detail = Message.of(Code.IMAGES_NOT_RECORDED, why=self._images_fault)
            alarms.begin_fault(Fault.PICTURES_SHED, detail)
        else:
            alarms.end_fault(Fault.PICTURES_SHED)
        if self._shortage is not None:
            alarms.set_fault(Fault.DISK_LOW, self._shortage_detail() if self._shortage else None)

    def save(self) -> None:
        if not self._records:
            self._records, self._state = self._pipeline.drain()
        try:
            self._measure_disk()
            self._write_records()
            self._fault = None
            self._saved_s = self._clock.uptime_s()
        except (UnavailableError, OSError) as error:
            self._fault = Message.of_text(getattr(error, "strerror", None) or str(error))
        except Exception as error:  # Trying these records again would fail again, for ever.
            log.exception("Records could not be saved")
            self._records = [record for record in self._records if isinstance(record, NewSession)]
            detail = Message.of(Code.SOME_RECORDS_LOST, error=str(error))
            self._pipeline.alarms.report_fault(Fault.CANNOT_SAVE, detail, "some")
            if isinstance(error, DamagedError):
                self._pipeline.begin_session()

    def _keep_saving(self) -> None:
        retention = Every(_RETENTION_S, self._clock.uptime_s)
        shortage_before = self._shortage
        self.save()
        while not self._closing.wait(_EVERY_S):
            self.save()
            is_worse = (self._shortage or 0) > (shortage_before or 0)
            shortage_before = self._shortage
            if retention.due() or is_worse:
                threading.Thread(target=self._make_room, name="retention", daemon=True).start()
        if self._records:
            self.save()
        self.save()
        if self._writer:
            with suppress(StoreError):
                self._writer.close()

    def _write_records(self) -> None:
        while True:
            start = self._records[0] if self._records else None
            if isinstance(start, NewSession):
                writer = SessionWriter(self._station, start)
                self._retire()
                self._retired = self._writer
                self._writer = writer
                self._pointed = False
                del self._records[0]
                with suppress(OSError):
                    announce_next(writer.folder)
            assert self._writer is not None
            starts = (i for i, record in enumerate(self._records) if isinstance(record, NewSession))
            end = next(starts, None)
            state = encode_state(self._state) if end is None else None
            with_images = self._has_room_for_images()
            self._writer.write(self._records[:end], state, with_images=with_images)
            del self._records[:end]
            if self._writer.image_fault is not None:
                self._lose_images(Message.of_text(self._writer.image_fault))
            if end is None:
                break
        if not self._pointed:
            previous = last_session(self._station.data_dir)
            point_at(self._writer.folder)
            self._pointed = True
            if self._retired is None and previous and previous != self._writer.folder:
                # A full disk may have kept the start from closing that session.
                with suppress(InspectorError):
                    close_interrupted(previous)
            self._retire()

    def _retire(self) -> None:
        if self._retired:
            with suppress(StoreError):
                self._retired.close()
        self._retired = None

    def _measure_disk(self) -> None:
        self._free_bytes = free_bytes(self._station.data_dir)
        self._shortage = shortage_of(
            self._free_bytes, self._station.recording, was_short=bool(self._shortage)
        )

    def _shortage_detail(self) -> Message:
        folder = str(self._station.data_dir)
        return Message.of(Code.IMAGES_BEING_REMOVED, folder=folder, free_gb=self._free_bytes / 1e9)

    def _has_room_for_images(self) -> bool:
        """Whether images may be written. The last of the free space is left to the records."""
        if self._shortage in (Shortage.VERY_LOW, Shortage.CRITICAL):
            self._lose_images(Message.of(Code.LITTLE_SPACE, free_gb=self._free_bytes / 1e9))
            return False
        return True

    def _lose_images(self, why: Message) -> None:
        self._images_fault = why
        self._images_fault_s = self._clock.uptime_s()

    def _make_room(self) -> None:
        """Runs retention, on a thread of its own: each minute, and when the disk gets fuller."""
        try:
            current = last_session(self._station.data_dir)
            for removal in make_room(self._station, self._clock.time(), current):
                self._pipeline.records.log_action("", Code.RETENTION, removal)
        except OSError as error:
            log.warning("%s: retention failed: %s", self._station.data_dir, error)
