"""The newest slices of strip, in bounded memory. The engine keeps a few, and a window more."""

from collections import deque

from inspector.link.messages import Slice


class SliceHistory:
    def __init__(self, most_bytes: int, most_slices: int) -> None:
        self._most_bytes, self._most_slices = most_bytes, most_slices
        self._bytes = 0
        self.slices: deque[Slice] = deque()

    def add(self, piece: Slice) -> None:
        self.slices.append(piece)
        self._bytes += piece.size_bytes
        while self._bytes > self._most_bytes or len(self.slices) > self._most_slices:
            self._bytes -= self.slices.popleft().size_bytes
