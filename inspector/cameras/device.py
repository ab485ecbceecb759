"""Does what all real cameras need: connects again after a fault, and numbers the frames."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple, Protocol

from inspector.cameras.controls import Adjustable, apply_saved
from inspector.cameras.source import CameraError, Odometer
from inspector.domain.controls import Control, ControlName, ControlValue
from inspector.domain.frames import Frame
from inspector.domain.pixels import Pixels

WAIT_S = 0.2
DRIVER_BUFFERS = 64  # A driver holds this many frames that have not been read, and then loses some.
_SILENCE_S = 2.0
_GIGE_IDS = 65_535  # GigE Vision counts to this, and goes on with 1.
_MAX_LOST_AT_WRAP = 1000  # A counter that falls from further below that limit has restarted.
_MAX_SILENT_FRAMES = 3
_ASSUMED_ROWS = 1024  # This holds until the first frame has come.


class Grab(NamedTuple):
    """Holds what a camera delivered.

    `image` is None if it came damaged, and `why` then says how. `counter` is the camera's own
    number for it, if there is one.
    """

    image: Pixels | None
    counter: int | None = None
    why: str = ""


class Grabber(Protocol):
    """An open camera. Any exception from it means that it has to be opened again."""

    @property
    def controls(self) -> Adjustable: ...

    def grab(self) -> Grab | None:
        """Returns an eight-bit grey image, or None if nothing came within about `WAIT_S`."""

    def close(self) -> None: ...


class DeviceCamera:
    """A `Source` for a real camera. It calls `connect` at the first read, and after each fault.

    It then sets `controls`, and any control that has been written since.
    """

    live = True
    ended = False
    period_s = 0.0

    def __init__(
        self,
        connect: Callable[[], Grabber],
        mm_per_row: float,
        odometer: Odometer,
        controls: Mapping[ControlName, ControlValue] | None = None,
    ) -> None:
        self._connect = connect
        self._wanted = dict(controls or {})
        self._mm_per_row = mm_per_row
        self._odometer = odometer
        self._grabber: Grabber | None = None
        self._counter: int | None = None
        self._number = 0
        self._resumed = True
        self._rows = _ASSUMED_ROWS
        self._heard_at_s = 0.0
        self._heard_at_m = 0.0

    def read(self) -> Frame | None:
        try:
            grab = self._opened().grab()
            if grab is None:
                self._check_silence()
                return None
        except Exception as error:  # Each maker's library has errors of its own.
            self.close()
            raise _camera_error(error) from error
        self._note_heard()
        self._count(grab.counter)
        if grab.image is not None:
            self._rows = len(grab.image)
        resumed = self._resumed
        self._resumed = False
        return Frame(self._number, grab.image, grab.why, resumed=resumed)

    def close(self) -> None:
        if self._grabber is not None:
            with contextlib.suppress(Exception):  # It may have been unplugged.
                self._grabber.close()
        self._grabber = None

    def read_controls(self) -> tuple[Control, ...]:
        with self._controls() as controls:
            return controls.read_controls()

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        with self._controls() as controls:
            controls.write_control(name, value)
        self._wanted[name] = value
        if name == "trigger":
            # Strip may pass unseen at the change, and the camera's counter would not show it.
            self._start_counting()

    @contextlib.contextmanager
    def _controls(self) -> Iterator[Adjustable]:
        # A camera whose trigger never comes is closed as lost, and must still be adjustable.
        try:
            yield self._opened().controls
        except Exception as error:  # Each maker's library has errors of its own.
            raise _camera_error(error) from error

    def _opened(self) -> Grabber:
        if self._grabber is None:
            self._grabber = self._connect()
            self._start_counting()
            try:
                if self._wanted:
                    apply_saved(self._grabber.controls, self._wanted)
            except Exception:
                self.close()
                raise
        return self._grabber

    def _start_counting(self) -> None:
        self._resumed = True
        self._counter = None
        self._note_heard()

    def _note_heard(self) -> None:
        self._heard_at_s = time.monotonic()
        self._heard_at_m = self._odometer.travel_m()

    def _check_silence(self) -> None:
        """Raises if strip goes by with no frame. A camera on an encoder is silent at a stop."""
        silent_s = time.monotonic() - self._heard_at_s
        travel_m = self._odometer.travel_m() - self._heard_at_m
        max_travel_m = _MAX_SILENT_FRAMES * self._rows * self._mm_per_row / 1000
        if silent_s > _SILENCE_S and travel_m > max_travel_m:
            raise CameraError(f"no frame while {travel_m:.1f} m of strip went by")

    def _count(self, counter: int | None) -> None:
        """Advances the frame number as the camera's counter did, so that lost frames show."""
        last = self._counter
        if counter is None or last is None or counter == last:  # Some cameras never count.
            step = 1
        elif counter > last:
            step = counter - last
        elif _GIGE_IDS - _MAX_LOST_AT_WRAP < last <= _GIGE_IDS:
            step = counter + _GIGE_IDS - last
        else:
            step = 1
            self._resumed = True
        self._number += step
        if counter is not None:
            self._counter = counter
        elif last is not None:
            self._counter = last + 1


def _camera_error(error: Exception) -> CameraError:
    first_line = str(error).partition("\n")[0]
    return CameraError(first_line or type(error).__name__)
