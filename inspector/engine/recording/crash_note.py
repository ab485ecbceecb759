"""A small file that holds the engine's newest state, so that a kill loses nothing that matters.

A session is saved only a few times a second, and not at all on a full disk. This file is written
within milliseconds of a critical defect, an alarm or a verdict, into space that it already has.
"""

import struct
import threading
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from msgspec import Struct

from inspector.engine.pipeline import Pipeline
from inspector.engine.recording.checkpoint import Checkpoint
from inspector.engine.recording.stored_state import StateForm, state_from_form, state_to_form
from inspector.engine.recording.unsaved import EssentialRecords
from inspector.sessions.records import DefectRecord
from inspector.sessions.stored_forms.alarms import (
    AlarmRow,
    alarm_event_from_row,
    alarm_event_to_row,
)
from inspector.sessions.stored_forms.coils import CoilRow, coil_result_from_row, coil_result_to_row

FILE_NAME = "crash-note.bin"
_SLOT_BYTES = 1_000_000  # There are two, so that a write which is cut short spoils only one.
_HEADER = struct.Struct("<II")  # The length and the CRC of what follows.


@dataclass(frozen=True)
class CrashNote:
    state: Checkpoint
    essentials: EssentialRecords


class NoteForm(Struct, frozen=True):
    """The stored form of a crash note. Each record comes with its serial number."""

    state: StateForm
    defects: list[tuple[int, DefectRecord]] = []
    coils: list[tuple[int, CoilRow]] = []
    alarms: list[tuple[int, AlarmRow]] = []


class CrashNoteWriter:
    """Writes the crash note on a thread of its own, whenever there is something new for it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._path = pipeline.station.data_dir / FILE_NAME
        serials = [note.state.serial if note else -1 for note in _read_slots(self._path)]
        self._slot = serials.index(min(serials))
        self._is_due = pipeline.records.note_is_due
        pipeline.records.mark_noted(0)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, name="crash note", daemon=True)
        with suppress(OSError), self._path.open("ab") as file:
            file.write(bytes(max(2 * _SLOT_BYTES - file.tell(), 0)))

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._is_due.set()
        self._thread.join(1.0)

    def write(self) -> None:
        """Writes the note if there is anything new. If that fails, outputs stop waiting for it."""
        if not self._is_due.is_set():
            return
        self._is_due.clear()
        note = CrashNote(*self._pipeline.unsaved_state())
        content = _encoded(note)
        if len(content) + _HEADER.size > _SLOT_BYTES:
            content = _encoded(replace(note, essentials=EssentialRecords()))
        if len(content) + _HEADER.size <= _SLOT_BYTES:
            with suppress(OSError), self._path.open("r+b") as file:
                file.seek(self._slot * _SLOT_BYTES)
                file.write(_HEADER.pack(len(content), zlib.crc32(content)) + content)
                file.flush()
                self._slot = 1 - self._slot
        self._pipeline.records.mark_noted(note.state.serial)

    def _keep_writing(self) -> None:
        while self._is_due.wait() and not self._closing.is_set():
            self.write()
        self.write()


def read_crash_note(data_dir: Path) -> CrashNote | None:
    notes = filter(None, _read_slots(data_dir / FILE_NAME))
    return max(notes, key=lambda note: note.state.serial, default=None)


def _read_slots(path: Path) -> list[CrashNote | None]:
    try:
        content = path.read_bytes()
    except OSError:
        content = b""
    return [_decoded(content[start : start + _SLOT_BYTES]) for start in (0, _SLOT_BYTES)]


def _encoded(note: CrashNote) -> bytes:
    essentials = note.essentials
    form = NoteForm(
        state=state_to_form(note.state),
        defects=essentials.defects,
        coils=[(serial, coil_result_to_row(result)) for serial, result in essentials.coils],
        alarms=[(serial, alarm_event_to_row(event)) for serial, event in essentials.alarms],
    )
    return msgspec.msgpack.encode(form)


def _decoded(slot: bytes) -> CrashNote | None:
    try:
        length, crc = _HEADER.unpack_from(slot)
        content = slot[_HEADER.size : _HEADER.size + length]
        if not length or zlib.crc32(content) != crc:
            return None
        form = msgspec.msgpack.decode(content, type=NoteForm)
    except (struct.error, msgspec.DecodeError):
        return None
    essentials = EssentialRecords(
        defects=form.defects,
        coils=[(serial, coil_result_from_row(row)) for serial, row in form.coils],
        alarms=[(serial, alarm_event_from_row(row)) for serial, row in form.alarms],
    )
    return CrashNote(state_from_form(form.state), essentials)
