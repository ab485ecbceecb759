"""Warns that a camera is slowly getting worse, before it has a fault."""

import math

import numpy as np

from inspector.domain.messages.codes import Code
from inspector.vision.health.lanes import median
from inspector.vision.health.reference import BRIGHTNESS, CONTRAST, MEASURES, SHARPNESS, TEXTURE
from inspector.vision.health.symptoms import SPREADS_ALLOWED, LaneComparison

SMOOTHING_FRAMES = 4
# Each of these limits is the logarithm of a share of the reference.
MIN_BRIGHTNESS = math.log(0.72)
MAX_BRIGHTNESS = math.log(1.25)
MIN_CONTRAST_IN_GLARE = math.log(0.85)
MIN_TEXTURE = math.log(0.7)
MIN_SHARPNESS = math.log(0.85)
MIN_CAMERA_BRIGHTNESS = math.log(0.6)
MIN_CAMERA_SHARPNESS = math.log(0.65)
RECOVERY_MARGIN = math.log(1.08)
MIN_DECLINING_LANES = 3
MIN_DIM_COILS = 3  # One or two dark or soft coils are more likely another product.
MIN_COIL_FRAMES = 4


class DeclineMonitor:
    """Smooths each lane's change from its reference. `warning` is None while all is well."""

    def __init__(self, lane_count: int, dim_coils: int) -> None:
        self.dim_coils = dim_coils  # This counts the coils in a row that were dark or soft.
        self.warning: Code | None = None
        self._smoothed = np.zeros((MEASURES, lane_count))
        self._coil_frames = 0.0

    def start_coil(self) -> None:
        self._smoothed[:] = 0
        self._coil_frames = 0.0

    def add(self, comparison: LaneComparison, weight: float) -> None:
        """Takes a frame that has no symptom of a fault."""
        smoothed = self._smoothed[:, comparison.lanes.on_strip]
        smoothed += (comparison.from_coil - smoothed) * (weight / SMOOTHING_FRAMES)
        if self._coil_frames < MIN_COIL_FRAMES <= self._coil_frames + weight:
            self._judge_coil(comparison)
        self._coil_frames += weight

        variation = -SPREADS_ALLOWED * comparison.spread
        margin = RECOVERY_MARGIN if self.warning else 0.0
        min_lanes = min(MIN_DECLINING_LANES, smoothed.shape[1])
        darker = smoothed[BRIGHTNESS] < min(MIN_BRIGHTNESS, variation) + margin
        softer = smoothed[TEXTURE] < min(MIN_TEXTURE, 2 * variation) + margin
        softer &= smoothed[SHARPNESS] < min(MIN_SHARPNESS, variation) + margin
        paler = smoothed[BRIGHTNESS] > max(MAX_BRIGHTNESS, -variation) - margin
        paler &= smoothed[CONTRAST] < MIN_CONTRAST_IN_GLARE + margin
        if np.count_nonzero(darker) >= min_lanes:
            self.warning = Code.GETTING_DARKER
        elif np.count_nonzero(paler) >= min_lanes:
            self.warning = Code.GETTING_PALER
        elif np.count_nonzero(softer) >= min_lanes:
            self.warning = Code.GETTING_SOFTER
        else:
            self.warning = Code.COILS_DARKER_OR_SOFTER if self.dim_coils >= MIN_DIM_COILS else None

    def _judge_coil(self, comparison: LaneComparison) -> None:
        """Counts the coil if it starts darker or less sharp than the camera's reference."""
        variation = -SPREADS_ALLOWED * comparison.spread
        brightness = median(comparison.from_camera[BRIGHTNESS])
        sharpness = median(comparison.from_camera[SHARPNESS])
        is_dark = brightness < min(MIN_CAMERA_BRIGHTNESS, variation)
        is_soft = sharpness < min(MIN_CAMERA_SHARPNESS, variation)
        self.dim_coils = self.dim_coils + 1 if is_dark or is_soft else 0
