"""A camera over the simulated line."""

import time
from functools import lru_cache

import numpy as np

from inspector.cameras.source import Odometer
from inspector.config.cameras import SimulatorSource
from inspector.domain.frames import Frame
from inspector.simulation.clean_surface import FRAME_ROWS
from inspector.simulation.line import SimulatedLine

_BUFFER_FRAMES = 64  # Like a camera's driver, it holds this many, and then loses them.


class SimulatorCamera:
    """It takes a frame for each length of travel, as a camera on an encoder does."""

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
        self._lead_frames, self._lead_rows = divmod(round(1000 * lead_m / mm_per_row), FRAME_ROWS)
        self._line = SimulatedLine(
            settings.seed,
            settings.width_px,
            settings.coil_length_m,
            settings.defect_rate,
            mm_per_row,
            damaged_roll_mm=settings.damaged_roll_mm,
            causes=settings.causes,
        )
        self._image = lru_cache(1)(self._line.image)
        self._columns = slice(*settings.columns or (None,))
        self._odometer = odometer
        self._number = first and max(first, self._due)
        self._ready: Frame | None = None

    @property
    def _due(self) -> int:
        return int(self._odometer.travel_m() / self._line.frame_m)

    def read(self) -> Frame | None:
        frame = self._ready = self._ready or self._draw()
        for _ in range(100):
            if frame.number <= self._due:
                self._number, self._ready = frame.number + 1, None
                return frame
            time.sleep(0.002)
        return None

    def close(self) -> None:
        """It holds nothing but memory."""

    def _draw(self) -> Frame:
        line, number = self._line, max(self._number, self._due - _BUFFER_FRAMES)
        # With a gauge, it shows the steel at the gauge's position, which `inspector simulate`'s
        # process then belongs to.
        place = max(number + round(self._odometer.gauge_offset_m() / line.frame_m), 0)
        place += self._lead_frames
        image = self._image(place)
        if self._lead_rows:
            following = self._image(place + 1)
            image = np.vstack([image[self._lead_rows :], following[: self._lead_rows]])
        return Frame(
            number,
            image[:, self._columns],
            coil=line.coil_id(place),
            coil_position_m=line.position_m(place) + line.frame_m * self._lead_rows / FRAME_ROWS,
            readings=line.readings(place),
        )
