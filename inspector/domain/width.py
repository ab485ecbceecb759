"""Watches the strip's width. A tear that takes an edge away looks, in one frame, like an edge."""

_STEADY_FRAMES = 20
_JUMP_SHARE = 0.04


class WidthWatch:
    """It waits for a steady width, so a folder of unrelated pictures does not set it off."""

    def __init__(self) -> None:
        self._width = 0.0
        self._steady = 0

    def loss(self, width: float) -> float:
        """How much of a steady width this frame has suddenly lost, or 0."""
        lost, self._width = self._width - width, width
        if abs(lost) <= _JUMP_SHARE * width:
            self._steady += 1
            return 0.0
        was_steady, self._steady = self._steady >= _STEADY_FRAMES, 0
        return max(lost, 0.0) if was_steady else 0.0
