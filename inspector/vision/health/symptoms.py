"""Decides which lanes of one frame look blind, by comparing them with their references."""

import math
from dataclasses import dataclass

import numpy as np

from inspector.domain.faults import Fault
from inspector.domain.findings import LaneMeasures
from inspector.domain.messages.codes import Code
from inspector.domain.pixels import Floats, Mask
from inspector.vision.health.image_check import MAX_SENSOR_NOISE, USUAL_GREY
from inspector.vision.health.lanes import brightness_beside, median
from inspector.vision.health.reference import BRIGHTNESS, CONTRAST, MEASURES, SHARPNESS, TEXTURE

# These are the rows of an array of symptoms. Glare and darkness hide grain, so they come first.
DARK, GLARE, BLUR = range(3)
FAULTS = (Fault.BAD_LIGHT, Fault.BAD_LIGHT, Fault.OUT_OF_FOCUS)
IMAGE_CODES = (Code.IMAGE_TOO_DARK, Code.IMAGE_TOO_BRIGHT, Code.IMAGE_BLURRED)
COLUMN_CODES = (Code.COLUMNS_TOO_DARK, Code.COLUMNS_TOO_BRIGHT, Code.COLUMNS_BLURRED)

# Each of these limits is the logarithm of a share of the reference.
MIN_COIL_BRIGHTNESS = math.log(0.5)
MIN_CAMERA_BRIGHTNESS = math.log(0.35)
MIN_LAMP_EVENNESS = math.log(0.42)
MAX_COIL_BRIGHTNESS = math.log(1.45)
MIN_CONTRAST_IN_GLARE = math.log(0.75)
MIN_TEXTURE = math.log(0.4)
MIN_CONTRAST = math.log(0.7)
MIN_COIL_SHARPNESS = math.log(0.5)
MIN_WHOLE_TEXTURE = math.log(0.45)
MIN_WHOLE_SHARPNESS = math.log(0.6)
MIN_GROSS_TEXTURE = math.log(0.35)
RECOVERY_MARGIN = math.log(1.25)  # A lane must pass its limit by this much to have recovered.
SPREADS_ALLOWED = 2.5  # Where frames differ from each other, the limits are this many spreads.
MAX_EVEN_SPREAD = 0.15  # With a greater spread, stray light cannot be told from brighter steel.
MAX_SAME_STRIP_SPREAD = 0.2  # With a greater spread, the frames may be unrelated images.

MIN_GREY = 12.0
MIN_VALLEY_SHARE = 0.4  # This is a share of the brightness of the lanes at both sides.
MIN_LANE_CONTRAST_SHARE = 0.35  # This is a share of the contrast of the image's median lane.
MAX_WHITE_SHARE = 0.5
# Real steel in focus has more grain and more sharpness than this, however smooth it is.
MIN_GRAIN = 1.0
MIN_SHARPNESS = 0.2
MAX_GROSS_GRAIN = 1.6  # Noise and JPEG leave about this much grain in a blurred image.
MIN_MEASURED_GRAIN = 0.2
MIN_MEASURED_SHARPNESS = 0.02


def levels_of(lanes: LaneMeasures) -> Floats:
    """Returns the logarithms of each lane's brightness, contrast, texture and sharpness."""
    levels = np.ones((MEASURES, len(lanes.brightness)))
    levels[BRIGHTNESS] = np.maximum(lanes.brightness, 1.0)
    if lanes.has_grain:
        levels[CONTRAST] = np.maximum(lanes.contrast, MIN_MEASURED_GRAIN) / levels[BRIGHTNESS]
        levels[TEXTURE] = np.maximum(lanes.grain, MIN_MEASURED_GRAIN) / levels[BRIGHTNESS]
        levels[SHARPNESS] = np.maximum(lanes.sharpness, MIN_MEASURED_SHARPNESS)
    return np.log(levels)


@dataclass(frozen=True, eq=False)
class LaneComparison:
    """Compares one frame with its two references.

    `from_coil` and `from_camera` are differences of `levels_of`. `spread` is the usual difference
    in the logarithm of brightness between one frame and the next.
    """

    lanes: LaneMeasures
    from_coil: Floats
    from_camera: Floats
    spread: float
    may_be_close_up: bool

    def symptoms(self, margin: float = 0.0) -> Mask:
        """Returns a row of lanes for each kind of symptom. A margin makes every limit stricter."""
        found = np.zeros((len(FAULTS), len(self.lanes.brightness)), bool)
        if self.lanes.has_grain:
            found[BLUR] = self._blurred(margin)
        # One defect can fill a close-up, so the brightness of unrelated close-ups says nothing.
        if self.may_be_close_up and self.spread > MAX_EVEN_SPREAD:
            return found
        found[DARK] = self._dark(margin)
        if self.lanes.has_grain:
            found[GLARE] = self._glaring(margin)
        return found

    def is_grossly_blurred(self, margin: float = 0.0) -> bool:
        """Says whether the whole image has lost nearly all its grain, which no defect can cause."""
        if not self._is_comparable:
            return False
        grey_share = min(self._median_of_known(self.lanes.brightness) / USUAL_GREY, 1.0)
        max_grain = math.exp(margin) * MAX_GROSS_GRAIN * grey_share
        return (
            self._median_of_known(self.from_coil[TEXTURE]) < MIN_GROSS_TEXTURE + margin
            and self._median_of_known(self.from_coil[BRIGHTNESS]) > MIN_COIL_BRIGHTNESS
            and self._median_of_known(self.lanes.grain) < max_grain
        )

    def _is_wholly_blurred(self, margin: float) -> bool:
        """Judges the median lane. It ignores the contrast, which strong noise keeps up."""
        return self.is_grossly_blurred(margin) or (
            self._is_comparable
            and self._median_of_known(self.from_coil[TEXTURE]) < MIN_WHOLE_TEXTURE + margin
            and self._median_of_known(self.from_coil[SHARPNESS]) < MIN_WHOLE_SHARPNESS + margin
        )

    @property
    def _is_comparable(self) -> bool:
        is_one_strip = not self.may_be_close_up and self.spread < MAX_SAME_STRIP_SPREAD
        return self.lanes.has_grain and is_one_strip and bool(self.from_coil.any())

    def _median_of_known(self, values: Floats) -> float:
        """Leaves out lanes with no reference. These lie beyond an edge that a blur has hidden."""
        return median(values[self.from_coil.any(axis=0)])

    def _limit(self, limit: float) -> float:
        """Lowers a limit as far as the frames' own variation requires."""
        return min(limit, -SPREADS_ALLOWED * self.spread)

    def _dark(self, margin: float) -> Mask:
        from_camera = self.from_camera[BRIGHTNESS]
        whole = median(from_camera)
        camera_limit = self._limit(MIN_CAMERA_BRIGHTNESS) + margin
        # A new coil changes all lanes together. A lamp that fails in part changes only some.
        uneven_limit = self._limit(MIN_LAMP_EVENNESS) + margin + min(whole, 0.0)
        dark = self.from_coil[BRIGHTNESS] < self._limit(MIN_COIL_BRIGHTNESS) + margin
        dark |= from_camera < (camera_limit if whole < camera_limit else uneven_limit)
        if self.lanes.has_grain:
            brightness = self.lanes.brightness
            valley = MIN_VALLEY_SHARE * brightness_beside(brightness)
            dark |= brightness < np.maximum(valley, MIN_GREY)
        return np.asarray(dark)

    def _glaring(self, margin: float) -> Mask:
        white = self.lanes.white_share > MAX_WHITE_SHARE
        if self.spread > MAX_EVEN_SPREAD:
            return white
        # Stray light adds brightness but no grain, and it makes a hole grey.
        veiled = self.from_coil[BRIGHTNESS] > MAX_COIL_BRIGHTNESS - margin
        veiled &= self.from_coil[CONTRAST] < MIN_CONTRAST_IN_GLARE + margin
        return np.asarray(veiled | white)

    def _blurred(self, margin: float) -> Mask:
        lanes = self.lanes
        factor = math.exp(margin)
        min_grain = factor * MIN_GRAIN * min(lanes.median_brightness / USUAL_GREY, 1.0)
        # A smoother finish loses texture too, but it keeps some grain and its sharpness.
        soft = (lanes.grain < min_grain) | (lanes.sharpness < factor * MIN_SHARPNESS)
        soft &= lanes.contrast < factor * MAX_SENSOR_NOISE
        soft |= self.from_coil[SHARPNESS] < self._limit(MIN_COIL_SHARPNESS) + margin
        change = np.minimum(self.from_coil, self.from_camera)
        lost = (change[TEXTURE] < MIN_TEXTURE + margin) & (change[CONTRAST] < MIN_CONTRAST + margin)
        # This needs no reference, so it finds a lane that was blurred from the first frame on.
        brightness_share = np.minimum(lanes.brightness / max(lanes.median_brightness, 1.0), 1.0)
        min_contrast = factor * MIN_LANE_CONTRAST_SHARE * lanes.median_contrast
        lost |= lanes.contrast < min_contrast * brightness_share
        return np.asarray((soft & lost) | self._is_wholly_blurred(margin))
