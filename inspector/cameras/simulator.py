"""A camera over the simulated line."""

import time

from inspector.config.station import SimulatorSource
from inspector.domain.frames import Frame
from inspector.simulation.line import SimulatedLine
from inspector.simulation.surface import FRAME_ROWS

_BUFFER_S = 0.5  # Like a camera's driver, it holds frames this long, and then loses them.


class SimulatorCamera:
    """`missed_s` is how long the line ran on unwatched after frame `first` was due."""

    live = True

    def __init__(
        self,
        settings: SimulatorSource,
        rows_per_s: float,
        mm_per_row: float,
        first: int,
        missed_s: float,
    ) -> None:
        self._line = SimulatedLine(
            settings.seed,
            settings.width_px,
            settings.coil_length_m,
            settings.defect_rate,
            mm_per_row,
        )
        self.period_s = FRAME_ROWS / rows_per_s
        self._number = first + int(missed_s / self.period_s)
        self._origin: float | None = None

    def read(self) -> Frame:
        now = time.monotonic()
        if self._origin is None:
            self._origin = now - self._number * self.period_s
        number = max(self._number, int((now - _BUFFER_S - self._origin) / self.period_s))
        line = self._line
        frame = Frame(
            number,
            line.image(number),
            coil=line.coil_id(number),
            coil_position_m=line.position_m(number),
            readings=line.readings(number),
        )
        time.sleep(max(self._origin + number * self.period_s - time.monotonic(), 0))
        self._number = number + 1
        return frame

    def close(self) -> None:
        """It holds nothing but memory."""
