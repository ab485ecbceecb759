"""Finds what an image shows before any model runs: its lighting, the strip and the background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Pixels
from inspector.vision.background import (
    MIN_BACKLIGHT_GREY,
    Background,
    measure_background,
    shows_backlight,
)
from inspector.vision.edges import Strip, StripTrack, find_strip
from inspector.vision.openings.search import Search

_DARK_GREY = 7  # The network knows a background of about this level.
_HALO_PX = 14  # The backlight may reach this far inside an edge's line.
_HALO_SHARE = 0.2  # Pixels this near to the backlight's level show the backlight.
_FULL_SHARE = 0.995
_GLINT_GREY = 10  # A spot that is this much brighter than the backlight is probably a glint.
_ANY_BACKLIGHT = Background(usual=20, near=255 - MIN_BACKLIGHT_GREY)
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Memory:
    """Holds what earlier frames have shown. `track` and `above` are of the adjoining frame."""

    backlit: bool = False
    background: Background | None = None
    track: StripTrack | None = None
    above: Pixels | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """Holds one image, and where and how openings show in it.

    `backlit` says that the backlight is in view, so that `search` holds the negative.
    `white_search` holds the negative if a backlight is expected, but is not in view.
    """

    image: Pixels
    search: Search
    backlit: bool = False
    white_search: Search | None = None
    above: Pixels | None = None

    @property
    def strip(self) -> Strip:
        return self.search.strip

    def front_lit(self, white_openings: Sequence[Region]) -> Pixels:
        """Returns the image as it would be with no backlight, for the network and the checks."""
        if not (self.backlit or white_openings):
            return self.image
        rows, columns = self.image.shape
        shows_light = np.zeros((rows, columns), bool)
        if self.backlit:
            whole = Box(0, 0, columns, rows)
            level = self.search.background.near if self.search.background else 0
            is_white = self.search.image <= level + _HALO_SHARE * MIN_BACKLIGHT_GREY
            shows_light = ~self.strip.covers(whole)
            shows_light |= is_white & ~self.strip.covers(whole, _HALO_PX, columns)
        for opening in white_openings:
            shows_light[opening.box.slices] |= opening.mask
        shown = self.image.copy()
        shown[cv2.dilate(shows_light.view(np.uint8), _SQUARE) > 0] = _DARK_GREY
        return shown


def read_scene(image: Pixels, backlit: bool | None = None, memory: Memory | None = None) -> Scene:
    """Finds the strip and the background. With `backlit` as None, the image decides."""
    memory = memory or Memory()
    is_expected = memory.backlit if backlit is None else backlit
    is_seen = backlit is not False and shows_backlight(image)
    if not (is_seen or is_expected):
        return Scene(image, _search(image, memory), above=memory.above)
    white = _search(cv2.bitwise_not(image), replace(memory, above=_negative(memory.above)))
    level = white.background or _ANY_BACKLIGHT
    if level is not _ANY_BACKLIGHT:
        level = replace(level, darkest=level.usual - _GLINT_GREY)
    white = replace(white, background=level)
    if is_seen or white.strip.area_px < _FULL_SHARE * image.size:
        return Scene(image, white, backlit=True, above=memory.above)
    # A backlight that has failed leaves dark openings, so both kinds are looked for.
    dark = _search(image, replace(memory, background=None))
    return Scene(image, dark, white_search=replace(white, strip=dark.strip), above=memory.above)


def _search(image: Pixels, memory: Memory) -> Search:
    strip = find_strip(image, memory.track)
    background = measure_background(image, strip) if strip.area_px else None
    above = None if strip.ends else memory.above
    return Search(image, strip, background or memory.background, above)


def _negative(image: Pixels | None) -> Pixels | None:
    return None if image is None else cv2.bitwise_not(image)
