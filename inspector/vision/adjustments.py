"""Applies a camera's `flat_field` and `ignore_columns` to its frames and to their findings."""

from collections.abc import Collection
from dataclasses import replace

from inspector.config.cameras import MAX_IGNORED_SHARE, Camera
from inspector.domain.faults import Fault
from inspector.domain.findings import Findings, ImageFault
from inspector.domain.frames import Frame
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.vision.flat_field import FlatFieldCorrector
from inspector.vision.ignored_lanes import LaneCover, without_lanes


def misfit(camera: Camera, columns: int) -> Message | None:
    """Says why a camera's settings do not fit upright images of this width, or returns None.

    Such frames are gaps, so a screen should ask this before it saves the settings.
    """
    if camera.flat_field and len(camera.flat_field.content.gains) != columns:
        learnt = len(camera.flat_field.content.gains)
        return Message.of(Code.FLAT_FIELD_OTHER_WIDTH, learnt=learnt, columns=columns)
    if any(stop > columns for _, stop in camera.ignore_columns):
        return Message.of(Code.IGNORED_BEYOND_IMAGE, columns=columns)
    ignored = sum(stop - first for first, stop in camera.ignore_columns)
    allowed = int(MAX_IGNORED_SHARE * columns)
    if ignored > allowed:
        return Message.of(Code.TOO_MUCH_IGNORED, ignored=ignored, allowed=allowed)
    return None


class CameraAdjustments:
    """Adjusts one camera's frames. A camera with neither key costs nothing."""

    def __init__(self, camera: Camera, critical_types: Collection[str]) -> None:
        self._camera = camera
        self._critical_types = critical_types
        flat_field = camera.flat_field
        self._corrector = FlatFieldCorrector(flat_field.content) if flat_field else None
        self._covers = [LaneCover(columns) for columns in camera.ignore_columns]
        self._is_needed = bool(self._corrector or self._covers)

    def adjusted_frame(self, frame: Frame) -> Frame:
        """Returns the frame that is inspected, shown and stored. Frames must come in order."""
        raw = frame.image
        if raw is None or not self._is_needed or misfit(self._camera, raw.shape[1]):
            return frame
        image = self._corrector.corrected(raw) if self._corrector else raw.copy()
        for cover in self._covers:
            cover.cover(image)
        return replace(frame, image=image, file=b"")

    def adjusted_findings(self, findings: Findings) -> Findings:
        """Takes the findings of an adjusted frame. Any thread may call it."""
        if not self._is_needed:
            return findings
        if detail := misfit(self._camera, findings.shape[1]):
            return replace(findings, fault=ImageFault(Fault.INSPECTION_FAILED, detail))
        if not self._covers:
            return findings
        regions = tuple(
            region
            for region in findings.regions
            if not any(cover.explains(region) for cover in self._covers)
        )
        findings = replace(findings, regions=regions)
        return without_lanes(findings, self._camera.ignore_columns, self._critical_types)
