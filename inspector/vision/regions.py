"""Turns the network's maps into typed and graded regions."""

from collections.abc import Iterator

import cv2
import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.card import ModelCard
from inspector.vision.model import Maps

# A second type inside a mark stands as a defect of its own only where the network is this sure.
_OWN_TYPE_CERTAINTY = 0.9
_SMALL_PX = 400


def marked_cells(maps: Maps, card: ModelCard) -> Mask:
    outlines = np.full(256, 255, np.uint8)
    outlines[1 : len(card.types) + 1] = [max(round(255 * kind.outline), 1) for kind in card.types]
    return maps.defect >= cv2.LUT(maps.type, outlines)


def find_regions(maps: Maps, marked: Mask, shape: tuple[int, int], card: ModelCard) -> list[Region]:
    """Outlines are the `marked` cells. One is kept if its peak reaches its type's threshold."""
    min_cells = card.min_area_px / maps.stride**2
    regions = []
    for box, cells in _components(marked, min_cells):
        for number, part_box, part in _split_by_type(maps, box, cells, min_cells):
            kind = card.types[number - 1]
            peak = maps.defect[part_box.slices][part].max() / 255
            if peak >= kind.threshold:
                regions.append(_region(maps, number, kind.name, part_box, part, shape))
    return regions


def stands_out(region: Region, image: Pixels, card: ModelCard) -> bool:
    """Among small dark spots, the network cannot always tell a grey stain from a black hole."""
    needed = card.types[card.type_names.index(region.type)].min_contrast
    return not needed or region.area_px >= _SMALL_PX or _contrast(region, image) >= needed


def _contrast(region: Region, image: Pixels) -> float:
    """Of its strongest tenth, against the brighter steel nearby, in case the mark is incomplete."""
    steel = max(
        float(np.quantile(image[region.box.grown(16).clipped(image.shape).slices], 0.7)), 1.0
    )
    return float(np.quantile(np.abs(image[region.box.slices][region.mask] - steel), 0.9)) / steel


def _components(marked: Mask, min_cells: float) -> Iterator[tuple[Box, Mask]]:
    bounds = Box.sized(*cv2.boundingRect(marked.view(np.uint8)))
    if not bounds.width:
        return
    window = np.ascontiguousarray(marked[bounds.slices])
    _, labels, stats, _ = cv2.connectedComponentsWithStats(window.view(np.uint8))
    for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= min_cells) + 1:
        box = Box.sized(*stats[label, :4].tolist())
        yield box.moved(bounds.left, bounds.top), labels[box.slices] == label


def _split_by_type(
    maps: Maps, box: Box, cells: Mask, min_cells: float
) -> Iterator[tuple[int, Box, Mask]]:
    """A mark takes its commonest type, but a hole in a stain must not be outvoted by the stain."""
    types, certainty = maps.type[box.slices], maps.certainty[box.slices]
    votes = np.bincount(types[cells], weights=certainty[cells])
    main = int(votes.argmax())
    rest = cells.copy()
    for number in np.flatnonzero(votes).tolist():
        if number == main:
            continue
        for inner, part in _components(cells & (types == number), min_cells):
            sure = certainty[inner.slices][part] >= 255 * _OWN_TYPE_CERTAINTY
            if np.count_nonzero(sure) >= min_cells:
                rest[inner.slices][part] = False
                yield number, inner.moved(box.left, box.top), part
    tight = Box.sized(*cv2.boundingRect(rest.view(np.uint8)))
    yield main, tight.moved(box.left, box.top), rest[tight.slices]


def _region(
    maps: Maps, number: int, name: str, box: Box, cells: Mask, shape: tuple[int, int]
) -> Region:
    def values(plane: Pixels) -> Pixels:
        return plane[box.slices][cells]

    of_type = values(maps.type) == number
    both = values(maps.defect)[of_type].astype(np.uint16) * values(maps.certainty)[of_type]
    severity = int(np.bincount(values(maps.severity)).argmax())
    return Region.of_cells(
        name, severity, float(both.max()) / 255**2, box, cells, maps.stride, shape
    )
