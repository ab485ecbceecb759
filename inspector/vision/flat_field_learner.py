"""Learns a camera's flat field from a stretch of ordinary strip."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import cv2
import numpy as np

from inspector.config.cameras import Camera
from inspector.config.flat_field import MAX_GAIN, MIN_GAIN, FlatField
from inspector.domain.errors import InspectorError
from inspector.domain.messages.codes import Code
from inspector.domain.messages.message import Message
from inspector.domain.pixels import Floats, Mask, Pixels, Span, spans_of
from inspector.vision.exposure import MAX_DARK_GREY, WHITE, shows_the_same
from inspector.vision.health.image_check import USUAL_STEEL_QUANTILE
from inspector.vision.health.lanes import brightness_beside, running_median
from inspector.vision.scene import read_scene

WANTED_ROWS = 16_384
MIN_ROWS = 1536
_BAND_ROWS = 32
_MIN_STRIP_PX = 192
# The steel beside an edge is often brighter or darker than the rest. That is not from the camera.
_EDGE_ZONE_SHARE = 0.04
_MIN_EDGE_ZONE_PX = 24
_SMOOTHING_REACH_PX = 31  # The median keeps a step, and drops a narrower scratch or streak.
_MIN_STEEL_GREY = 32
_MAX_WHITE_SHARE = 0.02
_MIN_SEEING_SHARE = 0.6  # This is a share of the brightness of the steel at both sides.
_MIN_UNSHADED_SHARE = 0.92
_BLIND_RIM_PX = 8
_BACKGROUND_QUANTILE = 0.9
_MAX_BACKGROUND_SHARE = 0.5  # This is a share of the brightness of the darkest steel.
_MAX_BACKGROUND_GREY = 48
_MIN_BACKLIGHT_GREY = 160
_BACKLIGHT_NOISE = 10


class FlatFieldRefusedError(InspectorError):
    """Says why these frames give no flat field, and what to do about it."""

    def __init__(self, message: Message) -> None:
        super().__init__(message.text)
        self.message = message


@dataclass(frozen=True)
class LearntFlatField:
    """Holds a new flat field, and what an engineer should know before saving it."""

    flat_field: FlatField
    uneven_before_percent: float  # From the darkest to the brightest column, of the usual grey.
    uneven_after_percent: float
    blind_columns: tuple[Span, ...]  # These are dead or shaded, and are left as they are.


class _Band(NamedTuple):
    """A few rows that all show strip."""

    profile: Floats
    left: int
    right: int
    white_share: float


class FlatFieldLearner:
    """Is fed one camera's frames, and gives their flat field. It is not thread-safe.

    A screen makes one, and calls `add` with each new frame until `progress` is 1. Frames may be
    skipped. It then calls `result`, and shows the text of a `FlatFieldRefusedError`. To use the
    result, it calls `flat_field.save(path)` and sets the camera's key `flat_field` to that path.
    `FlatFieldCorrector` shows the effect before that.
    """

    def __init__(self, camera: Camera, wanted_rows: int = WANTED_ROWS) -> None:
        self._camera = camera
        self._wanted_rows = wanted_rows
        self._bands: list[_Band] = []
        self._given_rows = 0
        self._standing_rows = 0
        self._last_image: Pixels | None = None

    @property
    def progress(self) -> float:
        """Runs from 0 to 1. Frames that cannot be used count too, so that a refusal comes."""
        return min(self._given_rows / self._wanted_rows, 1.0)

    def add(self, image: Pixels) -> None:
        """Takes a whole raw frame: upright, at full resolution, and with no correction."""
        if self.progress == 1:
            return
        if self._last_image is not None and image.shape[1] != self._last_image.shape[1]:
            self._bands.clear()
            self._given_rows = 0
            self._standing_rows = 0
        self._given_rows += len(image)
        bands = _bands_of(image, self._camera.backlit)
        if bands and shows_the_same(image, self._last_image):
            self._standing_rows += len(image)
        else:
            self._bands += bands
        self._last_image = image

    def result(self) -> LearntFlatField:
        """Returns the flat field of the frames so far, or raises `FlatFieldRefusedError`."""
        # Dark steel shows so little that it would seem to stand, so this comes first.
        _require_good_exposure(self._bands)
        self._require_enough(self._bands)
        left = int(np.median([band.left for band in self._bands]))
        right = int(np.median([band.right for band in self._bands]))
        columns = len(self._bands[0].profile)
        zone_px = max(round(_EDGE_ZONE_SHARE * (right - left)), _MIN_EDGE_ZONE_PX)
        first = left + zone_px if left else 0
        stop = right - zone_px if right < columns else columns
        bands = [band for band in self._bands if band.left <= first and stop <= band.right]
        self._require_enough(bands)
        profile = _usual_profile(bands, slice(first, stop))
        steel = profile[first:stop]
        usual_grey = float(np.median(steel))
        is_blind = _blind(steel)
        light = _light(steel, is_blind)
        gains = np.clip(usual_grey / light, MIN_GAIN, MAX_GAIN)
        background = np.r_[profile[: max(left - zone_px, 0)], profile[right + zone_px :]]
        flat_field = FlatField(
            camera=self._camera.name,
            learnt_at=datetime.now().astimezone().isoformat(timespec="seconds"),
            rotate=self._camera.rotate,
            mirror=self._camera.mirror,
            strip_columns=(first, stop),
            dark_grey=_dark_grey(background, light),
            bright_grey=_bright_grey(background, light),
            gains=tuple(_extended(gains, first, columns).round(3).tolist()),
        )
        return LearntFlatField(
            flat_field,
            uneven_before_percent=float(100 * np.ptp(light) / usual_grey),
            uneven_after_percent=float(100 * np.ptp(light * gains) / usual_grey),
            blind_columns=spans_of(is_blind, offset=first),
        )

    def _require_enough(self, bands: list[_Band]) -> None:
        rows = len(bands) * _BAND_ROWS
        if rows >= MIN_ROWS:
            return
        if self._standing_rows > rows:
            raise FlatFieldRefusedError(Message(Code.FLAT_FIELD_LINE_STANDING))
        scale = self._camera.view.scale
        raise FlatFieldRefusedError(
            Message.of(
                Code.FLAT_FIELD_TOO_LITTLE_STRIP,
                seen_m=scale.metres(rows),
                needed_m=scale.metres(MIN_ROWS),
            )
        )


def _require_good_exposure(bands: list[_Band]) -> None:
    if not bands:
        return
    if np.median([band.white_share for band in bands]) > _MAX_WHITE_SHARE:
        raise FlatFieldRefusedError(Message(Code.FLAT_FIELD_SATURATED))
    grey = float(np.median([band.profile[band.left : band.right].mean() for band in bands]))
    if grey < _MIN_STEEL_GREY:
        raise FlatFieldRefusedError(Message.of(Code.FLAT_FIELD_TOO_DARK, grey=grey))


def _bands_of(image: Pixels, backlit: bool | None) -> list[_Band]:
    strip = read_scene(image, backlit).strip
    bands = []
    for top in range(0, len(image) - _BAND_ROWS + 1, _BAND_ROWS):
        rows = slice(top, top + _BAND_ROWS)
        left = int(strip.left[rows].max())
        right = int(strip.right[rows].min())
        if right - left >= _MIN_STRIP_PX:
            profile = cv2.reduce(image[rows], 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0]
            white_share = float(np.mean(image[rows, left:right] >= WHITE))
            bands.append(_Band(profile, left, right, white_share))
    return bands


def _usual_profile(bands: list[_Band], steel: slice) -> Floats:
    """Returns each column's median grey, so a defect counts only if it fills most of the stretch.

    The bands are first brought to one brightness, because the steel varies along its length.
    """
    profiles = np.stack([band.profile for band in bands])
    levels = np.maximum(np.median(profiles[:, steel], axis=1, keepdims=True), 1.0)
    return np.asarray(np.median(profiles / levels, axis=0) * np.median(levels))


def _blind(steel: Floats) -> Mask:
    """Returns the columns that a gain would only make look healthy, with their soft sides."""
    beside = np.minimum(brightness_beside(steel), np.quantile(steel, USUAL_STEEL_QUANTILE))
    is_blind = np.asarray(steel >= WHITE)
    for first, stop in spans_of(steel < _MIN_UNSHADED_SHARE * beside):
        shadow = slice(first, stop)
        is_blind[shadow] |= (steel[shadow] < _MIN_SEEING_SHARE * beside[shadow]).any()
    return is_blind


def _light(steel: Floats, is_blind: Mask) -> Floats:
    """Returns the grey that even steel has in each column. Blind ones get that of their sides."""
    rim = np.ones(2 * _BLIND_RIM_PX + 1)
    seeing = np.flatnonzero(np.convolve(is_blind, rim, mode="same") == 0)
    if seeing.size < len(steel) / 2:
        raise FlatFieldRefusedError(Message(Code.FLAT_FIELD_MOSTLY_BLIND))
    bridged = np.interp(np.arange(len(steel)), seeing, steel[seeing])
    return np.maximum(running_median(bridged, reach=_SMOOTHING_REACH_PX, step=1), 1.0)


def _extended(gains: Floats, first: int, columns: int) -> Floats:
    """Gives the columns beyond the strip the nearest gain, so that a wider strip shows no step."""
    return np.pad(gains, (first, columns - first - len(gains)), mode="edge")


def _dark_grey(background: Floats, light: Floats) -> int:
    """Returns the grey up to which a pixel may be a dark background."""
    limit = min(_MAX_BACKGROUND_SHARE * float(light.min()), _MAX_BACKGROUND_GREY)
    dark = background[background < light.min()]
    seen = float(np.quantile(dark, _BACKGROUND_QUANTILE)) if dark.size else 0.0
    return round(min(max(seen, MAX_DARK_GREY), limit))


def _bright_grey(background: Floats, light: Floats) -> int:
    """Returns the grey from which a pixel is white, or may be a backlight."""
    bright = background[background > max(light.max(), _MIN_BACKLIGHT_GREY)]
    if not bright.size:
        return WHITE
    seen = float(np.quantile(bright, 1 - _BACKGROUND_QUANTILE))
    return min(round(seen) - _BACKLIGHT_NOISE, WHITE)
