"""Names each session, and says when the next one is due."""

import secrets

from inspector.engine.clock import Clock

_MAX_CLOCK_STEP_S = 5.0


class SessionTimer:
    """It is not thread-safe."""

    def __init__(self, clock: Clock, session_hours: float) -> None:
        self._clock = clock
        self._max_age_s = 3600 * session_hours
        self._started_s = clock.uptime_s()
        self.name = ""

    @property
    def is_over(self) -> bool:
        return self._clock.uptime_s() - self._started_s > self._max_age_s

    @property
    def clock_step_s(self) -> float | None:
        """How far the PC's clock has been set, if that is more than a session can follow."""
        step_s = self._clock.pc_time() - self._clock.time()
        return step_s if abs(step_s) > _MAX_CLOCK_STEP_S else None

    def begin(self) -> None:
        self._started_s = self._clock.uptime_s()
        self.name = f"{self._clock.stamp('%Y-%m-%d_%H%M%S')}_{secrets.token_hex(2)}"
