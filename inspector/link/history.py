"""Keeps the newest slices of strip, in bounded memory."""

from collections import deque

from inspector.link.messages import Slice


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
