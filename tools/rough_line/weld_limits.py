"""What no station could know on a line with welds, where ids come some metres early or late."""

from tools.rough_line.limits import Limits
from tools.rough_line.scenario import DURATION_S, ID_WITHIN_M, WELD_WITHIN_M
from tools.rough_line.strip import Hole, TrueCoil

_RECOVERY_S = 4.0  # Devices reconnect, and a new id proves that it is no blip.
_CATCH_UP_S = 15.5
_NEAR_WELD_M = WELD_WITHIN_M + 0.6  # A signal gives the place of a weld only this well.
_HALTS = ("stop", "reverse", "creep")


class WeldLimits(Limits):
    def is_undisturbed(self, weld_m: float) -> bool:
        """Nothing failed, and the line did not halt, while this weld and its id went by."""
        last_camera_m = max(camera.downstream_m for camera in self._scenario.cameras)
        sensor_m = self._scenario.welds.sensor_m if self._scenario.welds else 0.0
        end_m = weld_m + ID_WITHIN_M + last_camera_m + 1
        if end_m > self._strip.travel_m(DURATION_S - _RECOVERY_S):
            return False
        start_s = min(self._strip.times_at(weld_m - max(ID_WITHIN_M, sensor_m + 1)), default=0.0)
        end_s = max(self._strip.times_at(end_m), default=0.0) + _RECOVERY_S
        halts = [move for move in self._scenario.moves if move.kind in _HALTS]
        pauses = self._scenario.episodes("feed_silent", "feed_late")
        return not any(
            episode.overlaps(start_s - _RECOVERY_S, end_s)
            for episode in (*self._scenario.disturbances, *halts)
        ) and not any(pause.overlaps(start_s - _CATCH_UP_S, end_s) for pause in pauses)

    def has_hole_near(self, weld_m: float) -> bool:
        return any(abs(hole.start_m - weld_m) < _NEAR_WELD_M for hole in self._strip.holes)

    def is_near_a_weld(self, hole: Hole) -> bool:
        return any(abs(hole.start_m - coil.end_m) < _NEAR_WELD_M for coil in self._strip.coils)

    def must_be_released(self, coil: TrueCoil) -> bool:
        welds_m = (coil.start_m, coil.end_m)
        if not super().must_be_released(coil) or any(map(self.has_hole_near, welds_m)):
            return False
        return all(map(self.is_undisturbed, welds_m))

    def coil_is_knowable(self, hole: Hole) -> bool:
        coil = self._strip.coil_at(hole.start_m)
        has_known_ends = all(map(self.is_undisturbed, (coil.start_m, coil.end_m)))
        return has_known_ends and super().coil_is_knowable(hole)

    def could_be_marked(self, hole: Hole) -> bool:
        """One of two holes at a weld is excused, and a failure can hide the other."""
        return super().could_be_marked(hole) and not self.may_pass_as_punched(hole)

    def may_pass_as_punched(self, hole: Hole) -> bool:
        """The true punched hole may be lost in a gap. The hole's coil must be held all the same."""
        return any(
            abs(hole.start_m - coil.end_m) < 2 * _NEAR_WELD_M
            and not self.is_undisturbed(coil.end_m)
            for coil in self._strip.coils
        )

    def spacing_is_knowable(self, hole: Hole) -> bool:
        return super().spacing_is_knowable(hole) and not self.is_near_a_weld(hole)
