"""The records that wait for the disk, in bounded memory. Images are dropped before records."""

from collections import Counter, deque
from dataclasses import dataclass, replace

from inspector.config.station import Recording
from inspector.domain.alarms import AlarmEvent
from inspector.domain.messages.codes import Code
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

MAX_IMAGE_BYTES = 96_000_000
MAX_RECORDS = 100_000
_MAX_MASK_BYTES = 64_000_000
_CRITICAL_EXTRA_ROOM = (
    1.2  # The close-ups of critical defects may go over the limit by this factor.
)


@dataclass
class Dropped:
    """Counts what the queue had no room for."""

    images: int = 0
    records: int = 0


class RecordQueue:
    """It is not thread-safe."""

    def __init__(self, policy: Recording) -> None:
        self._policy = policy
        self._records: deque[Record] = deque()
        self._image_bytes = 0
        self._mask_bytes = 0
        self._dropped = Dropped()
        self._frames_to_keep = 0
        # These are by camera.
        self._unrecorded: dict[int, Gap] = {}
        self._clean_frames: Counter[int] = Counter()  # Since the last frame with a defect.
        self._last_unkept: dict[int, PrecedingFrameImage] = {}

    def add(self, record: Record) -> None:
        """A full queue still takes alarms, coils and critical defects. Strip becomes a gap."""
        if isinstance(record, DefectRecord) and record.preview:
            factor = _CRITICAL_EXTRA_ROOM if record.defect.critical else 1.0
            if not self._reserve(len(record.preview.data), factor):
                record = replace(record, preview=None)
        if self._is_full and not _is_vital(record):
            self._drop(record)
            return
        if isinstance(record, NewSession):
            self._flush_unrecorded()
        if isinstance(record, FrameRecord):
            self._mask_bytes += sum(region.mask.size for region in record.findings.regions)
        self._records.append(record)

    def add_frame(self, record: FrameRecord, image: KeptFrame) -> None:
        """By default it keeps the images with a defect, their neighbours, and some clean ones."""
        camera = record.camera
        has_defect = bool(record.findings.regions)
        self._clean_frames[camera] = 0 if has_defect else self._clean_frames[camera] + 1
        is_wanted = self._is_wanted(self._clean_frames[camera])
        self._frames_to_keep = max(self._frames_to_keep - 1, 0)
        preceding = self._last_unkept.pop(camera, None)
        if preceding and has_defect and self._reserve(preceding.kept.size_bytes):
            self.add(preceding)
        if is_wanted and self._reserve(image.size_bytes):
            record = replace(record, kept=image)
        elif self._policy.frames == "defects" and not is_wanted:
            self._last_unkept[camera] = PrecedingFrameImage(camera, record.stretch.run_m, image)
        self.add(record)

    def keep_next_frames(self, count: int) -> None:
        self._frames_to_keep = count

    def take(self) -> list[Record]:
        self._flush_unrecorded()
        records = list(self._records)
        self._records.clear()
        self._image_bytes = 0
        self._mask_bytes = 0
        return records

    def take_dropped(self) -> Dropped:
        dropped = self._dropped
        self._dropped = Dropped()
        return dropped

    @property
    def _is_full(self) -> bool:
        return len(self._records) >= MAX_RECORDS or self._mask_bytes > _MAX_MASK_BYTES

    def _is_wanted(self, clean_frames: int) -> bool:
        policy = self._policy
        if policy.frames == "all" or self._frames_to_keep:
            return True
        is_at_defect = clean_frames <= 1
        is_clean_sample = clean_frames % policy.clean_every == 0
        return policy.frames == "defects" and (is_at_defect or is_clean_sample)

    def _reserve(self, size_bytes: int, factor: float = 1.0) -> bool:
        """Takes room for an image. Returns False, and counts the image, if there is none."""
        if self._image_bytes + size_bytes > factor * MAX_IMAGE_BYTES:
            self._dropped.images += 1
            return False
        self._image_bytes += size_bytes
        return True

    def _drop(self, record: Record) -> None:
        self._dropped.records += 1
        if isinstance(record, Gap):
            self._add_unrecorded(replace(record, cause=Code.NOT_RECORDED))
        elif isinstance(record, FrameRecord):
            gap = Gap(
                time=record.time,
                camera=record.camera,
                coil_key=record.coil_key,
                position_m=record.stretch.position_m,
                run_m=record.stretch.run_m,
                length_m=record.stretch.length_m,
                cause=Code.NOT_RECORDED,
            )
            self._add_unrecorded(gap)

    def _add_unrecorded(self, gap: Gap) -> None:
        """Joins a camera's dropped strip into one gap for each coil."""
        earlier = self._unrecorded.get(gap.camera)
        if earlier and earlier.coil_key == gap.coil_key:
            gap = replace(earlier, length_m=earlier.length_m + gap.length_m)
        elif earlier:
            self._records.append(earlier)
        self._unrecorded[gap.camera] = gap

    def _flush_unrecorded(self) -> None:
        self._records.extend(self._unrecorded.values())
        self._unrecorded.clear()


def _is_vital(record: Record) -> bool:
    if isinstance(record, DefectRecord):
        return record.defect.critical
    if isinstance(record, AlarmEvent):
        return record.action != "repeated"
    return isinstance(record, NewSession | CoilResult | MovedStrip | ActionRecord)
