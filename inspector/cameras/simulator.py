"""Gives the simulated line's images as frames."""

import math
import time
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from inspector.cameras.device import DRIVER_BUFFERS
from inspector.cameras.source import Odometer
from inspector.config.cameras import SimulatorSource
from inspector.domain.controls import DECIBELS, MICROSECONDS, Control, ControlName, ControlValue
from inspector.domain.frames import Frame
from inspector.simulation.clean_surface import FRAME_ROWS
from inspector.simulation.line import SimulatedLine

_POLL_S = 0.002
_MAX_POLLS = 100
_USUAL_CONTROLS = (
    Control("exposure", 100.0, MICROSECONDS, limits=(5.0, 1000.0)),
    Control("gain", 0.0, DECIBELS, limits=(0.0, 24.0)),
)


class SimulatorCamera:
    """A `Source` that takes a frame for each length of travel, as a camera on an encoder does."""

    live = True
    ended = False
    period_s = 0.0

    def __init__(
        self,
        settings: SimulatorSource,
        mm_per_row: float,
        odometer: Odometer,
        first: int,
        lead_m: float = 0.0,
    ) -> None:
        """A camera that is `lead_m` upstream of the last one sees strip that is further on."""
        lead_rows = round(1000 * lead_m / mm_per_row)
        self._lead_frames, self._lead_rows = divmod(lead_rows, FRAME_ROWS)
        self._line = SimulatedLine(
            settings.seed,
            columns=settings.width_px,
            coil_length_m=settings.coil_length_m,
            defect_rate=settings.defect_rate,
            mm_per_row=mm_per_row,
            damaged_roll_mm=settings.damaged_roll_mm,
            causes=settings.causes,
            has_welds=settings.welds,
        )
        self._image = lru_cache(1)(self._line.image)
        self._columns = slice(*settings.columns) if settings.columns else slice(None)
        self._odometer = odometer
        self._number = max(first, self._due) if first else 0
        self._ready: Frame | None = None
        self._controls = {control.name: control for control in _USUAL_CONTROLS}
        self._brightening = 0.0

    @property
    def _due(self) -> int:
        """Returns the number of the last frame that the line's travel has reached."""
        return int(self._odometer.travel_m() / self._line.frame_m)

    def read(self) -> Frame | None:
        if self._ready is None:
            self._ready = self._draw()
        frame = self._ready
        for _ in range(_MAX_POLLS):
            if frame.number <= self._due:
                self._number = frame.number + 1
                self._ready = None
                return self._exposed(frame)
            time.sleep(_POLL_S)
        return None

    def close(self) -> None:
        """Does nothing, since it holds only memory."""

    def read_controls(self) -> tuple[Control, ...]:
        return tuple(self._controls.values())

    def write_control(self, name: ControlName, value: ControlValue) -> None:
        self._controls[name] = replace(self._controls[name], value=value)
        self._brightening = sum(
            self._controls[usual.name].brightening_since(usual) for usual in _USUAL_CONTROLS
        )

    def _exposed(self, frame: Frame) -> Frame:
        if not self._brightening or frame.image is None:
            return frame
        image = cv2.convertScaleAbs(frame.image, alpha=math.exp(self._brightening))
        return replace(frame, image=image)

    def _draw(self) -> Frame:
        line = self._line
        number = max(self._number, self._due - DRIVER_BUFFERS)
        # With a gauge, it shows the steel at the gauge's position. The readings that
        # `inspector simulate` serves then belong to the same steel.
        gauge_offset_frames = round(self._odometer.gauge_offset_m() / line.frame_m)
        place = max(number + gauge_offset_frames, 0)
        place += self._lead_frames
        image = self._image(place)
        if self._lead_rows:
            following = self._image(place + 1)
            image = np.vstack([image[self._lead_rows :], following[: self._lead_rows]])
        return Frame(
            number,
            image[:, self._columns],
            coil_id=line.coil_id(place),
            coil_position_m=line.position_m(place) + line.frame_m * self._lead_rows / FRAME_ROWS,
            readings=line.readings(place),
        )
