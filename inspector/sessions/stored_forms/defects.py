"""The stored form of a defect and its close-up."""

from dataclasses import replace
from typing import NamedTuple

import msgspec

from inspector.domain.defects import Defect
from inspector.imaging.files import encode_image
from inspector.link.messages import CloseUp, Mark, Preview
from inspector.link.previews import no_preview, preview_of
from inspector.sessions.packs import decode_stored_image

_JPEG_QUALITY = 88


class DefectRow(NamedTuple):
    id: int
    type: str
    severity: int
    confidence: float
    critical: int
    coil: int
    side: str
    position_m: float
    run_m: float
    across_mm: float
    length_mm: float
    width_mm: float
    area_mm2: float
    strip_mm: float
    time: float  # When it was first seen.
    segment: int


class CloseUpRow(NamedTuple):
    defect: int
    width: int  # In camera pixels, as `height` is. The JPEG may be smaller.
    height: int
    outlines: bytes  # A MessagePack list. Each entry holds int32 pairs of x and y.
    jpeg: bytes


def defect_to_row(defect: Defect, *, first_seen_at: float, segment: int) -> DefectRow:
    return DefectRow(
        id=defect.id,
        type=defect.type,
        severity=defect.severity,
        confidence=defect.confidence,
        critical=defect.critical,
        coil=defect.coil_key,
        side=defect.side,
        position_m=defect.position_m,
        run_m=defect.run_m,
        across_mm=defect.across_mm,
        length_mm=defect.length_mm,
        width_mm=defect.width_mm,
        area_mm2=defect.area_mm2,
        strip_mm=defect.strip_mm,
        time=first_seen_at,
        segment=segment,
    )


def defect_from_row(row: DefectRow) -> Defect:
    return Defect(
        id=row.id,
        type=row.type,
        severity=row.severity,
        confidence=row.confidence,
        critical=bool(row.critical),
        coil_key=row.coil,
        side=row.side,
        position_m=row.position_m,
        run_m=row.run_m,
        across_mm=row.across_mm,
        length_mm=row.length_mm,
        width_mm=row.width_mm,
        area_mm2=row.area_mm2,
        strip_mm=row.strip_mm,
    )


def close_up_to_row(defect_id: int, preview: Preview, outlines: tuple[bytes, ...]) -> CloseUpRow:
    return CloseUpRow(
        defect=defect_id,
        width=preview.width,
        height=preview.height,
        outlines=msgspec.msgpack.encode(outlines),
        jpeg=encode_image(".jpg", preview.pixels, _JPEG_QUALITY),
    )


def close_up_from_row(defect: Defect, row: CloseUpRow | None) -> CloseUp:
    """Returns a close-up with an empty preview if there is no row, or its image is unreadable."""
    preview = no_preview(2, 3)
    outlines: tuple[bytes, ...] = ()
    image = decode_stored_image(row.jpeg) if row else None
    if row and image is not None:
        preview = replace(preview_of(image), width=row.width, height=row.height)
        outlines = tuple(msgspec.msgpack.decode(row.outlines))
    return CloseUp(defect, preview, Mark(defect.id, defect.type, defect.severity, outlines))
