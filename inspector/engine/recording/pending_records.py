"""Gathers what the engine has to record, until the recorder or the crash note takes it."""

import logging
import threading
from collections.abc import Iterable

from inspector.config.station import Recording
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.engine.booking.results import Booking, CoilEvents
from inspector.engine.clock import Clock
from inspector.engine.recording.record_queue import Dropped, RecordQueue
from inspector.engine.recording.unsaved import EssentialRecords, UnsavedRecords
from inspector.sessions.records import ActionRecord, CoilResult, DefectRecord, LateArea, Record

log = logging.getLogger(__name__)

_NOTE_EVERY_S = 1.0


class PendingRecords:
    """Owns the record queue, and the essential records that no session holds yet.

    Checkpoints are numbered, so that it knows which records each one includes. Any thread may
    call it.
    """

    def __init__(self, policy: Recording, clock: Clock, lock: threading.RLock, serial: int) -> None:
        """`serial` is the number of the last checkpoint."""
        self._clock = clock
        self._lock = lock
        self._queue = RecordQueue(policy)
        self._unsaved = UnsavedRecords(serial)
        self._taken_serial = serial
        self._taken_s = clock.uptime_s()  # When the recorder or the crash note last took anything.
        self._noted_serial: int | None = None  # None while nothing writes crash notes.
        self.note_is_due = threading.Event()

    @property
    def urgent_serial(self) -> int:
        """The number of the first checkpoint that includes every essential record so far."""
        with self._lock:
            return self._unsaved.urgent_serial

    def add(self, record: Record) -> None:
        """Queues a record. A critical defect, a verdict or an alarm goes in the crash note too."""
        with self._lock:
            self._queue.add(record)
            if self._unsaved.add(record):
                self.note_is_due.set()

    def add_all(self, records: Iterable[Record]) -> None:
        for record in records:
            self.add(record)

    def add_open_coils(self, results: Iterable[CoilResult]) -> None:
        """Queues the totals so far. The checkpoint holds open coils, so they need no crash note."""
        with self._lock:
            for result in results:
                self._queue.add(result)

    def add_booking(self, booking: Booking) -> None:
        with self._lock:
            for gap in booking.gaps:
                self.add(gap.record)
            if booking.frame:
                self._queue.add_frame(booking.frame.record, booking.frame.image)
            for change, close_up, _ in booking.defects:
                outlines = close_up.mark.outlines
                preview = close_up.preview if close_up.preview.data else None
                self.add(
                    DefectRecord(booking.time, change.defect, change.absorbed, preview, outlines)
                )
            self.add_all(map(LateArea, booking.late_areas))
            if booking.sample:
                self.add(booking.sample)

    def add_coil_events(self, events: CoilEvents) -> None:
        with self._lock:
            self.add_all([*events.moves, *events.moved_defects, *events.results])
            if events.moves:
                self.note_is_due.set()

    def log_action(self, who: str, action: Code, detail: Message | None = None) -> None:
        """Records and logs what a person has done. `who` is empty for the station itself."""
        record = ActionRecord(self._clock.time(), who, Message(action), detail)
        text = f"{record.action}: {record.detail}" if detail else record.action
        log.info("%s", f"{text} ({who})" if who else text)
        self.add(record)

    def keep_next_frames(self, count: int) -> None:
        """Keeps the images of this many frames, whatever the recording policy says."""
        with self._lock:
            self._queue.keep_next_frames(count)

    def take_dropped(self) -> Dropped:
        with self._lock:
            return self._queue.take_dropped()

    def tick(self) -> None:
        """Asks for a crash note if the session is not being saved."""
        with self._lock:
            if self._clock.uptime_s() - self._taken_s > _NOTE_EVERY_S:
                self.note_is_due.set()

    def take_for_session(self) -> tuple[list[Record], int]:
        """Returns the queued records, and the serial of the checkpoint that goes with them.

        The caller must have saved what it took the time before.
        """
        with self._lock:
            self._unsaved.forget_saved(self._taken_serial)
            self._taken_serial = self._unsaved.next_serial()
            self._taken_s = self._clock.uptime_s()
            return self._queue.take(), self._taken_serial

    def take_for_note(self) -> tuple[EssentialRecords, int]:
        """Returns the essential records, and the serial of the checkpoint that goes with them."""
        with self._lock:
            self.note_is_due.clear()
            self._taken_s = self._clock.uptime_s()
            return self._unsaved.essentials(), self._unsaved.next_serial()

    def mark_noted(self, serial: int) -> None:
        """Notes that the crash note has been dealt with, up to this checkpoint."""
        with self._lock:
            self._noted_serial = serial

    def is_noted(self, serial: int) -> bool:
        """Whether writing this checkpoint has been tried. It is also true if notes are off."""
        with self._lock:
            return self._noted_serial is None or self._noted_serial >= serial
