"""Finds the faults that one image proves, with no reference to other images."""

from dataclasses import dataclass

import cv2
import numpy as np

from inspector.domain.defects import HOLE_TYPE
from inspector.domain.faults import Fault
from inspector.domain.findings import ImageFault, LaneMeasures, Region
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Floats, Mask, Pixels, Span, spans_of
from inspector.vision.edges import Strip
from inspector.vision.exposure import (
    MAX_CLOSE_UP_COLUMNS,
    MIN_WHOLE_FRAME_COLUMNS,
    WHITE,
    is_saturated,
)
from inspector.vision.health.lanes import (
    BAND_ROWS,
    MAX_CELL_NOISE,
    MIN_COLUMNS,
    Bands,
    MiddleScale,
    brightness_beside,
    measure_lanes,
    measure_middle_scale,
    measure_small_image,
    median,
    without_false_grain,
)

NO_STRIP = ImageFault(Fault.NO_STRIP, Message(Code.IMAGE_DARK))
SATURATED = ImageFault(Fault.SATURATED, Message(Code.IMAGE_WHITE))
BLURRED = ImageFault(Fault.OUT_OF_FOCUS, Message(Code.IMAGE_WITHOUT_DETAIL))

MIN_BANDS = 3
# In a shorter image, an ordinary hole or mark can reach from the first row to the last.
MIN_LANE_FAULT_ROWS = 200
MIN_LANE_FAULT_PX = 40
MAX_DARK_LANE_SHARE = 0.4  # This is a share of the brightness of the steel at both sides.
MAX_DARK_LANE_PEAK_SHARE = 0.6
USUAL_STEEL_QUANTILE = 0.75
MAX_BLURRED_GRAIN = 0.7
MAX_BLURRED_SHARPNESS = 0.17
# An image with less coarse contrast than this has nothing in it that could show a blur.
MIN_COARSE_CONTRAST = 0.3
MIN_COARSE_TO_NOISE = 1.3
SHAPE_PX = 24  # A blur leaves the contrast at this distance.
MAX_SENSOR_NOISE = 4.0  # More fine contrast than this comes from the steel.
USUAL_GREY = 80.0  # Darker steel has less grain and less detail in proportion.
MAX_BLURRED_DETAIL = 0.75
MAX_BLURRED_DETAIL_TO_SHAPE = 0.38
MAX_SMEARED_DETAIL_TO_SHAPE = 0.125  # Under this, the amount of detail does not matter.
MIN_SHAPE_TO_NOISE = 1.0
MIN_DETAIL_ROWS = 64  # Fewer rows give too few samples for one image to prove a blur.
MAX_OPENING_GREY = 36
MAX_OPENING_SHARE = 0.3  # This is a share of the brightness of the steel.
MAX_BLURRED_HOLE_SHARE = 0.7
OPENING_SURROUND_PX = 16
OPENING_STEEL_QUANTILE = 0.9
MIN_WHITE_LANE_GREY = WHITE + 2


@dataclass(frozen=True, eq=False)
class ImageCheck:
    """Holds what one image shows about its camera.

    `blind_columns` is empty if there is no fault, or if the fault covers the whole image.
    """

    fault: ImageFault | None
    blind_columns: tuple[Span, ...]
    lanes: LaneMeasures | None
    profile: Floats | None
    starts_dark: bool
    ends_dark: bool

    def believed(self, regions: tuple[Region, ...], image: Pixels) -> tuple[Region, ...]:
        """Leaves out the regions that the fault may have caused."""
        if self.fault is None:
            return regions
        if self.blind_columns:
            return tuple(region for region in regions if not touches(region, self.blind_columns))
        is_blurred = self.fault is BLURRED
        return tuple(r for r in regions if _is_opening(r, image, is_blurred=is_blurred))


def check_exposure_and_focus(image: Pixels, strip: Strip) -> ImageCheck:
    """Checks an image in which some strip is in view."""
    steel_rows = np.flatnonzero(strip.right > strip.left)
    rows = slice(int(steel_rows[0]), int(steel_rows[-1]) + 1)
    ends = strip.ends
    if ends:
        # The background beside a curved end would pass for dark lanes.
        first_row = min(ends.full_rows.start, len(image) - 1)
        rows = slice(first_row, max(ends.full_rows.stop, first_row + 1))
    left = int(strip.left[rows].max())
    right = int(strip.right[rows].min())
    steel = image[rows]
    fault = SATURATED if is_saturated(image) else None
    blind_columns: tuple[Span, ...] = ()
    lanes = None
    profile = None
    if image.shape[1] < MIN_COLUMNS:
        lanes = measure_small_image(steel, left, right)
    elif len(steel) >= MIN_BANDS * BAND_ROWS:
        bands = Bands(steel)
        is_close_up = image.shape[1] <= MAX_CLOSE_UP_COLUMNS
        if fault is None and len(steel) >= MIN_LANE_FAULT_ROWS and not is_close_up:
            fault, blind_columns = _lane_fault(bands, left, right)
        lanes = measure_lanes(bands, left, right)
        profile = bands.profile
        if fault is None and lanes and _is_blurred(lanes, bands, left, right):
            fault = BLURRED
        middle = measure_middle_scale(steel, lanes) if lanes and not is_close_up else None
        if lanes and middle:
            lanes = without_false_grain(lanes, middle)
            is_large = image.shape[1] >= MIN_WHOLE_FRAME_COLUMNS and len(steel) >= MIN_DETAIL_ROWS
            if fault is None and is_large and _is_blurred_under_noise(lanes, middle):
                fault = BLURRED
        if strip.narrow_row is not None:
            profile = _beside_a_step(profile, image[strip.narrow_row], *strip.columns)
    return ImageCheck(
        fault,
        blind_columns,
        lanes,
        profile,
        starts_dark=bool(ends and ends.starts_dark) or _is_dark(image[:1, left:right], lanes),
        ends_dark=bool(ends and ends.has_tail) or _is_dark(image[-1:, left:right], lanes),
    )


def touches(region: Region, spans: tuple[Span, ...]) -> bool:
    """Says whether a region reaches into any of these spans of columns."""
    return any(region.box.left < right and left < region.box.right for left, right in spans)


def _is_blurred(lanes: LaneMeasures, bands: Bands, left: int, right: int) -> bool:
    """Says whether the image has coarse detail but no grain. Smooth steel in focus has grain."""
    if (
        lanes.median_grain >= MAX_BLURRED_GRAIN
        or lanes.median_sharpness >= MAX_BLURRED_SHARPNESS
        or lanes.median_contrast >= MAX_SENSOR_NOISE
    ):
        return False
    coarse = bands.contrast(SHAPE_PX)[left : max(right - 2 * SHAPE_PX, 0)]
    min_coarse = max(MIN_COARSE_CONTRAST, MIN_COARSE_TO_NOISE * lanes.median_contrast)
    return bool(coarse.size and np.median(coarse) > min_coarse)


def _is_blurred_under_noise(lanes: LaneMeasures, middle: MiddleScale) -> bool:
    """Says whether the image has shapes, but no finer contrast than a sensor's noise makes."""
    detail = median(middle.detail)
    shape = median(middle.shape)
    noise = median(middle.noise)
    if noise >= MAX_CELL_NOISE or shape <= max(MIN_COARSE_CONTRAST, MIN_SHAPE_TO_NOISE * noise):
        return False
    if detail < MAX_SMEARED_DETAIL_TO_SHAPE * shape:
        return True
    max_detail = MAX_BLURRED_DETAIL * min(lanes.median_brightness / USUAL_GREY, 1.0)
    return detail < min(max_detail, MAX_BLURRED_DETAIL_TO_SHAPE * shape)


def _beside_a_step(profile: Floats, narrow_row: Pixels, left: int, right: int) -> Floats:
    """Returns the profile with the dark sides of the narrow part, which a mean may hide."""
    stepped = narrow_row.astype(np.float32)
    stepped[left:right] = profile[left:right]
    return stepped


def _lane_fault(bands: Bands, left: int, right: int) -> tuple[ImageFault | None, tuple[Span, ...]]:
    """Finds columns that are dark or white from the first row to the last."""
    profile = bands.profile[left:right]
    if len(profile) < MIN_LANE_FAULT_PX:
        return None, ()
    beside = brightness_beside(profile)
    dark = profile < MAX_DARK_LANE_SHARE * beside
    if np.count_nonzero(dark) >= MIN_LANE_FAULT_PX:
        # A bright mark beside the lane must not make it look dark.
        beside = np.minimum(beside, np.quantile(profile, USUAL_STEEL_QUANTILE))
        dark = profile < MAX_DARK_LANE_SHARE * beside
        peaks = bands.sums[:, left:right].max(axis=0) / BAND_ROWS
        dark &= peaks < MAX_DARK_LANE_PEAK_SHARE * beside
    dark_spans = _wide_spans(dark, left)
    white_spans = _wide_spans(profile >= MIN_WHITE_LANE_GREY, left)
    if dark_spans:
        first, last = dark_spans[0]
        detail = Message.of(Code.COLUMNS_DARK, first=first, last=last)
    elif white_spans:
        first, last = white_spans[0]
        detail = Message.of(Code.COLUMNS_WHITE, first=first, last=last)
    else:
        return None, ()
    return ImageFault(Fault.BAD_LIGHT, detail), (*dark_spans, *white_spans)


def _wide_spans(chosen: Mask, offset: int) -> list[Span]:
    """Returns each run of chosen columns that is wide enough to be a fault."""
    if np.count_nonzero(chosen) < MIN_LANE_FAULT_PX:
        return []
    spans = spans_of(chosen, offset)
    return [(first, last) for first, last in spans if last - first >= MIN_LANE_FAULT_PX]


def _is_dark(row: Pixels, lanes: LaneMeasures | None) -> bool:
    if lanes is None or not row.size:
        return False
    limit = min(MAX_OPENING_GREY, MAX_OPENING_SHARE * lanes.median_brightness)
    return bool(cv2.mean(row)[0] < limit)


def _is_opening(region: Region, image: Pixels, *, is_blurred: bool) -> bool:
    """Says whether a region is as dark as the background, with steel before it or after it."""
    if region.box.height >= len(image):
        return False
    grey = np.median(image[region.box.slices][region.mask])
    surround = region.box.grown(OPENING_SURROUND_PX).clipped(image.shape)
    steel = np.quantile(image[surround.slices], OPENING_STEEL_QUANTILE)
    # A blur makes no dark spots, and it lightens a hole.
    is_blurred_hole = is_blurred and region.type == HOLE_TYPE
    max_share = MAX_BLURRED_HOLE_SHARE if is_blurred_hole else MAX_OPENING_SHARE
    return bool(grey <= max_share * steel)
