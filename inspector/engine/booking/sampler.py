"""Samples the readings and the cameras' health along each coil, for the control charts."""

from collections.abc import Container, Mapping, Sequence

from inspector.domain.frames import View
from inspector.domain.readings import COIL_ID, LINE_POSITION, WELD, Value
from inspector.sessions.records import CAMERA_VALUE_PREFIX, SAMPLES_PER_SEGMENT, ReadingsSample


class Sampler:
    """Takes `SAMPLES_PER_SEGMENT` samples in each subgroup. It is not thread-safe."""

    def __init__(self, subgroup_m: float, views: Sequence[View]) -> None:
        self._step_m = subgroup_m / SAMPLES_PER_SEGMENT
        self._views = views
        self._last_coil_key = 0
        self._last_step = -1
        self._camera_values: dict[int, Mapping[str, float]] = {}

    def set_camera_values(self, camera: int, values: Mapping[str, float]) -> None:
        self._camera_values[camera] = values

    def sample(
        self,
        coil_key: int,
        position_m: float,
        readings: Mapping[str, Value],
        open_coil_keys: Container[int],
    ) -> ReadingsSample | None:
        """Returns a sample if this place lies in a step of the coil that has none yet."""
        step = int(position_m // self._step_m)
        is_sampled = (coil_key, step) <= (self._last_coil_key, self._last_step)
        if is_sampled and self._last_coil_key in open_coil_keys:
            return None
        self._last_coil_key = coil_key
        self._last_step = step
        numbers = {
            name: value
            for name, value in readings.items()
            if isinstance(value, float) and name not in (LINE_POSITION, COIL_ID, WELD)
        }
        for camera, values in self._camera_values.items():
            prefix = f"{CAMERA_VALUE_PREFIX}{self._views[camera].name}"
            numbers |= {f"{prefix} {name}": value for name, value in values.items()}
        segment, slot = divmod(step, SAMPLES_PER_SEGMENT)
        return ReadingsSample(coil_key, segment, slot, numbers)
