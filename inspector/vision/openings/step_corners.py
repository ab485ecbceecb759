"""Outlines the steel that is missing beside a straight step in one edge."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Pixels
from inspector.vision.edges import RIM_PX
from inspector.vision.exposure import MAX_BACKGROUND_GREY, grey_quantile
from inspector.vision.openings.search import (
    MAX_GREY_SHARE,
    Search,
    opening_of,
)
from inspector.vision.outline.bites import MIN_BITE_PX

_STEEL_PX = 24


def find_step_corners(search: Search) -> Iterator[Region]:
    """Yields the steel that is missing where one edge alone has stepped inwards."""
    strip = search.strip
    columns = search.image.shape[1]
    lightest = search.lightest_opening(at_edge=True) if search.background else MAX_BACKGROUND_GREY
    if strip.wide_left is not None:
        corner = _corner(search.image, strip.wide_left, strip.left, lightest)
        if corner:
            yield corner
    if strip.wide_right is not None:
        mirrored = search.image[:, ::-1]
        corner = _corner(mirrored, columns - strip.wide_right, columns - strip.right, lightest)
        if corner:
            box = corner.box._replace(
                left=columns - corner.box.right, right=columns - corner.box.left
            )
            yield replace(corner, box=box, mask=corner.mask[:, ::-1])


def _corner(image: Pixels, wide: int, margins: Pixels, lightest: float) -> Region | None:
    """Returns the background between the wide edge and the narrow one, at the left side."""
    narrow = int(margins.max())
    steel = image[:, narrow + RIM_PX : narrow + RIM_PX + _STEEL_PX]
    if narrow - wide < MIN_BITE_PX or not steel.size:
        return None
    greys = image[:, wide:narrow]
    is_beyond = np.arange(wide, narrow) < margins[:, None]
    is_beyond &= (margins - wide >= MIN_BITE_PX)[:, None]
    grey = grey_quantile(greys[is_beyond], 0.25)
    steel_grey = grey_quantile(steel, 0.5)
    if grey > min(lightest, MAX_GREY_SHARE * steel_grey):
        return None
    mask = is_beyond & (greys < (grey + steel_grey) / 2)
    whole = opening_of(Box(wide, 0, narrow, len(image)), mask, at_edge=True)
    return replace(whole, may_be_step=True).with_mask(mask, left=wide, top=0)
