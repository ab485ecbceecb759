"""The records that wait for the disk, in bounded memory. Pictures are shed before records."""

from collections import Counter, deque
from dataclasses import replace

from inspector.config.station import Recording
from inspector.domain.alarms import AlarmEvent
from inspector.sessions.records import (
    ActionRecord,
    CoilResult,
    DefectRecord,
    FrameRecord,
    Gap,
    KeptFrame,
    MovedStrip,
    NewSession,
    PrecedingFrameImage,
    Record,
)

MAX_PICTURE_BYTES = 96_000_000
MAX_RECORDS = 100_000
NOT_RECORDED = "Not recorded"
_MAX_MASK_BYTES = 64_000_000


class RecordQueue:
    """Not thread-safe. `shed` counts the pictures and the records that have been given up."""

    def __init__(self, policy: Recording) -> None:
        self._policy = policy
        self._records: deque[Record] = deque()
        self._picture_bytes = self._mask_bytes = 0
        self._unrecorded: dict[int, Gap] = {}  # By camera.
        self._clean_run: Counter[int] = Counter()
        self._last: dict[int, tuple[FrameRecord, KeptFrame]] = {}
        self.wanted_frames = 0
        self.shed: Counter[str] = Counter()

    def add(self, record: Record) -> None:
        """When it is full, alarms, coils and critical defects still go in, and strip as a gap."""
        if isinstance(record, DefectRecord) and record.picture:
            if self._has_room(len(record.picture.data), first_call=record.defect.critical):
                self._picture_bytes += len(record.picture.data)
            else:
                record = replace(record, picture=None)
        if self._is_full and not _is_vital(record):
            self._give_up(record)
            return
        if isinstance(record, NewSession):
            self._flush_unrecorded()
        if isinstance(record, FrameRecord):
            self._mask_bytes += sum(region.mask.size for region in record.findings.regions)
        self._records.append(record)

    def add_frame(self, record: FrameRecord, kept: KeptFrame) -> None:
        """By default it keeps frames with a defect, their neighbours, and some clean ones."""
        policy, camera, marked = self._policy, record.camera, bool(record.findings.regions)
        self._clean_run[camera] = run = 0 if marked else self._clean_run[camera] + 1
        around = policy.frames == "defects" and (run <= 1 or run % policy.clean_every == 0)
        wanted = around or policy.frames == "all" or self.wanted_frames > 0
        self.wanted_frames = max(self.wanted_frames - 1, 0)
        before = self._last.pop(camera, None)
        if before and marked and self._has_room(before[1].size_bytes):
            self._picture_bytes += before[1].size_bytes
            self.add(PrecedingFrameImage(before[0].camera, before[0].stretch.run_m, before[1]))
        if wanted and self._has_room(kept.size_bytes):
            self._picture_bytes += kept.size_bytes
            record = replace(record, kept=kept)
        elif policy.frames == "defects" and not wanted:
            self._last[camera] = (record, kept)
        self.add(record)

    def take(self) -> list[Record]:
        self._flush_unrecorded()
        records = list(self._records)
        self._records.clear()
        self._picture_bytes = self._mask_bytes = 0
        return records

    @property
    def _is_full(self) -> bool:
        return len(self._records) >= MAX_RECORDS or self._mask_bytes > _MAX_MASK_BYTES

    def _has_room(self, size: int, *, first_call: bool = False) -> bool:
        if self._picture_bytes + size <= MAX_PICTURE_BYTES * (1.2 if first_call else 1):
            return True
        self.shed["pictures"] += 1
        return False

    def _give_up(self, record: Record) -> None:
        self.shed["records"] += 1
        if isinstance(record, FrameRecord):
            at = record.stretch
            gap = Gap(
                record.time, record.camera, record.coil, at.position_m, at.run_m, at.length_m, ""
            )
        elif isinstance(record, Gap):
            gap = record
        else:
            return
        if (open_ := self._unrecorded.get(gap.camera)) and open_.coil != gap.coil:
            self._records.append(open_)
            open_ = None
        length_m = gap.length_m + (open_.length_m if open_ else 0)
        self._unrecorded[gap.camera] = replace(open_ or gap, length_m=length_m, cause=NOT_RECORDED)

    def _flush_unrecorded(self) -> None:
        self._records.extend(self._unrecorded.values())
        self._unrecorded.clear()


def _is_vital(record: Record) -> bool:
    if isinstance(record, DefectRecord):
        return record.defect.critical
    if isinstance(record, AlarmEvent):
        return record.action != "repeated"
    return isinstance(record, NewSession | CoilResult | MovedStrip | ActionRecord)
