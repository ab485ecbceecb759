"""Reads a source on a thread of its own, so that decoding overlaps with inspection."""

import contextlib
import queue
import threading
import time

from inspector.cameras.source import Source
from inspector.domain.frames import Frame

_LIVE_QUEUE = 32
_FILE_QUEUE = 2
_RETRY_S = 0.5
_SILENCE_S = 2.0


class Acquisition:
    """A live source's frames are dropped when the queue is full; their numbers show the gap."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._frames: queue.Queue[Frame] = queue.Queue(_LIVE_QUEUE if source.live else _FILE_QUEUE)
        self._closing = threading.Event()
        self._ended = False
        self._error = ""
        self._heard_at = time.monotonic()
        self._thread = threading.Thread(target=self._read, name="acquisition", daemon=True)
        self._thread.start()

    def next(self, timeout_s: float) -> Frame | None:
        try:
            frame = self._frames.get(timeout=timeout_s)
        except queue.Empty:
            return None
        self._heard_at = time.monotonic()
        return frame

    @property
    def ended(self) -> bool:
        return self._ended and self._frames.empty()

    @property
    def fault(self) -> str:
        """Why no frames come, if they should."""
        silent_s = time.monotonic() - self._heard_at
        if silent_s > _SILENCE_S + 3 * self._source.period_s:
            return self._error or f"No frame for {silent_s:.0f} s"
        return self._error

    def close(self) -> None:
        """Does not wait for a read that hangs."""
        self._closing.set()
        self._thread.join(1.0)

    def _read(self) -> None:
        with contextlib.closing(self._source):
            while not self._closing.is_set():
                try:
                    frame = self._source.read()
                except Exception as error:  # Whatever a source raises, it is tried again.
                    self._error = str(error) or type(error).__name__
                    self._closing.wait(_RETRY_S)
                    continue
                self._error = ""
                if frame is None:
                    self._ended = True
                    return
                self._offer(frame)

    def _offer(self, frame: Frame) -> None:
        while not self._closing.is_set():
            try:
                self._frames.put(frame, block=not self._source.live, timeout=0.1)
            except queue.Full:
                if not self._source.live:
                    continue
            return
