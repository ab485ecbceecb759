"""Keeps the newest slices of strip, in bounded memory."""

from collections import deque
from dataclasses import replace

from inspector.link.messages import CloseUp, Slice

_MAX_RENAMED_SLICES = 64


class SliceHistory:
    def __init__(self, max_bytes: int, max_slices: int) -> None:
        self._max_bytes = max_bytes
        self._max_slices = max_slices
        self._bytes = 0
        self.slices: deque[Slice] = deque()

    def add(self, piece: Slice) -> None:
        self.slices.append(piece)
        self._bytes += piece.size_bytes
        while self._bytes > self._max_bytes or len(self.slices) > self._max_slices:
            self._bytes -= self.slices.popleft().size_bytes

    def rename_marks(self, close_up: CloseUp) -> None:
        """Gives recent marks their defect's latest type. A weld can change it afterwards."""
        defect = close_up.defect
        if defect.counts and not defect.critical:
            return
        for index in range(max(len(self.slices) - _MAX_RENAMED_SLICES, 0), len(self.slices)):
            piece = self.slices[index]
            if any(
                mark.defect_id == defect.id and mark.type != defect.type for mark in piece.marks
            ):
                marks = tuple(
                    replace(mark, type=defect.type, severity=defect.severity)
                    if mark.defect_id == defect.id
                    else mark
                    for mark in piece.marks
                )
                self.slices[index] = replace(piece, marks=marks)
