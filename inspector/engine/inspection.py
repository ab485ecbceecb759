"""The work on a frame that needs no order. It runs outside the engine's lock."""

from collections.abc import Collection
from dataclasses import replace

from inspector.config.line import LineSettings
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings
from inspector.domain.messages.message import Message
from inspector.engine.booking.results import InspectedFrame
from inspector.engine.clock import Clock
from inspector.engine.frame_queue import PendingFrame
from inspector.engine.tracking.positioning.positioned import PositionedFrame
from inspector.link.messages import Preview
from inspector.link.previews import FRAME_PIXELS, preview_of
from inspector.vision.inspection import inspect_scene
from inspector.vision.row_profile import RowProfile

# No eye follows a strip this fast, so smaller previews leave more of the cores to inspection.
_FAST_FRAMES_PER_S = 70


def inspect_frame(
    pending: PendingFrame, clock: Clock, critical_types: Collection[str], frames_per_s: float
) -> InspectedFrame:
    """Runs the model, and makes the preview. If that fails in any way, the frame is a gap."""
    positioned = pending.positioned
    model = pending.model
    started_s = clock.uptime_s()
    try:
        readings = model.card.wanted(positioned.readings)
        findings = inspect_scene(model, pending.scene(), readings, critical_types=critical_types)
        busy_s = clock.uptime_s() - started_s
        preview = frame_preview(positioned, findings, critical_types, frames_per_s)
    except Exception as error:  # Inspection goes on with the next frame.
        detail = Message.of_text(str(error))
        return InspectedFrame(
            positioned, model.identity, fault=Fault.INSPECTION_FAILED, detail=detail
        )
    return InspectedFrame(positioned, model.identity, findings, preview, busy_s=busy_s)


def with_row_profile(
    inspected: InspectedFrame, pending: PendingFrame, line: LineSettings
) -> InspectedFrame:
    """Adds the profile in which booking looks for welds, or for the ends of pieces."""
    is_needed = line.pieces or (line.welds and line.welds.in_image)
    if not is_needed or inspected.findings is None:
        return inspected
    overlap = inspected.positioned.overlap
    image = pending.scene().front_lit(())[overlap.rows if overlap else 0 :]
    return replace(inspected, row_profile=RowProfile.of(image)) if image.size else inspected


def frame_preview(
    positioned: PositionedFrame,
    findings: Findings,
    critical_types: Collection[str],
    frames_per_s: float,
) -> Preview | None:
    """Returns the preview of a frame's new rows, or None if it has no new rows."""
    image = positioned.new_rows
    if not image.size:
        return None
    has_critical = any(region.type in critical_types for region in findings.regions)
    if frames_per_s > _FAST_FRAMES_PER_S and not has_critical:
        return preview_of(image, min(image.size // 4 + 1, FRAME_PIXELS))
    return preview_of(image)
