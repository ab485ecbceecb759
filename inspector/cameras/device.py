"""What all real cameras share: they go away and come back, and count their own frames."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple, Protocol

from inspector.cameras.source import CameraError, Odometer
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels

WAIT_S = 0.2
_SILENCE_S = 2.0
_GIGE_IDS = 65_535  # GigE Vision counts to this, and goes on with 1.


class Grab(NamedTuple):
    """`image` is None for a frame that came damaged, and `counter` for one that has no number."""

    image: Pixels | None
    counter: int | None = None
    why: str = ""


class Grabber(Protocol):
    """An open camera. Any exception from it means that it has to be opened again."""

    def grab(self) -> Grab | None:
        """Eight-bit grey, or None if nothing came within about `WAIT_S`."""

    def close(self) -> None: ...


class DeviceCamera:
    live = True
    ended = False
    period_s = 0.0

    def __init__(
        self, connect: Callable[[], Grabber], mm_per_row: float, odometer: Odometer
    ) -> None:
        self._connect = connect
        self._mm_per_row = mm_per_row
        self._odometer = odometer
        self._grabber: Grabber | None = None
        self._counter: int | None = None
        self._number = 0
        self._resumed = True
        self._rows = 1024
        self._heard = (0.0, 0.0)

    def read(self) -> Frame | None:
        try:
            if self._grabber is None:
                self._grabber = self._connect()
                self._resumed, self._counter = True, None
                self._note_heard()
            if (grab := self._grabber.grab()) is None:
                self._require_a_reason_for_silence()
                return None
        except Exception as error:  # Each maker's library has errors of its own.
            self.close()
            raise CameraError(str(error).partition("\n")[0] or type(error).__name__) from error
        self._note_heard()
        self._count(grab.counter)
        self._rows = self._rows if grab.image is None else len(grab.image)
        resumed, self._resumed = self._resumed, False
        return Frame(self._number, grab.image, grab.why, resumed=resumed)

    def close(self) -> None:
        if self._grabber is not None:
            with contextlib.suppress(Exception):  # It may have been unplugged.
                self._grabber.close()
        self._grabber = None

    def _note_heard(self) -> None:
        self._heard = (time.monotonic(), self._odometer.travel_m())

    def _require_a_reason_for_silence(self) -> None:
        """A camera on an encoder is silent for as long as the line stands or creeps."""
        silent_s = time.monotonic() - self._heard[0]
        travel_m = self._odometer.travel_m() - self._heard[1]
        if silent_s > _SILENCE_S and travel_m > 3 * self._rows * self._mm_per_row / 1000:
            raise CameraError(f"no frame while {travel_m:.1f} m of strip went by")

    def _count(self, counter: int | None) -> None:
        last = self._counter
        if counter is None or last is None or counter == last:  # Some cameras never count.
            step = 1
        elif counter > last:
            step = counter - last
        elif _GIGE_IDS - 1000 < last <= _GIGE_IDS:
            step = counter + _GIGE_IDS - last
        else:
            step, self._resumed = 1, True
        self._number += step
        self._counter = last + 1 if counter is None and last is not None else counter
