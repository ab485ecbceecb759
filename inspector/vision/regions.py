"""Turns the network's maps into typed and graded regions."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from inspector.domain.findings import Region
from inspector.domain.pixels import Box, Mask, Pixels
from inspector.vision.card import ModelCard
from inspector.vision.model import Maps

# A second type inside a mark counts as a defect of its own only where the network is this sure.
_OWN_TYPE_CERTAINTY = 0.9
_SMALL_PX = 400
_SURROUND_PX = 16
_STEEL_QUANTILE = 0.7
_MARK_QUANTILE = 0.9
# This holds the log-odds for each byte of probability. It is 0 where clean is more probable.
_LOG_ODDS = np.log(np.arange(1, 257) / np.arange(256, 0, -1)).clip(min=0).astype(np.float32)


def marked_cells(maps: Maps, card: ModelCard) -> Mask:
    """Returns the cells whose probability of a defect reaches their type's `outline`."""
    outlines = np.full(256, 255, np.uint8)
    outlines[1 : len(card.types) + 1] = [max(round(255 * kind.outline), 1) for kind in card.types]
    return maps.defect >= cv2.LUT(maps.type, outlines)


def find_regions(maps: Maps, marked: Mask, shape: tuple[int, int], card: ModelCard) -> list[Region]:
    """Groups the `marked` cells, and keeps each group that is sure enough for its type."""
    min_cells = card.min_area_px / maps.stride**2
    regions = []
    for box, cells in _components(marked, min_cells):
        for number, part_box, part in _split_by_type(maps, box, cells, min_cells):
            kind = card.types[number - 1]
            levels = maps.defect[part_box.slices][part]
            evidence = float(_LOG_ODDS.take(levels).sum()) * maps.stride**2
            if levels.max() / 255 >= kind.threshold and evidence >= kind.min_evidence:
                region = _region(maps, number, kind.name, part_box, part, shape)
                regions.append(replace(region, evidence=evidence))
    return regions


def stands_out(region: Region, image: Pixels, card: ModelCard) -> bool:
    """Says whether a region is large, or has the contrast that its type needs.

    Among small dark spots, the network cannot always tell a grey stain from a black hole.
    """
    needed = card.types[card.type_names.index(region.type)].min_contrast
    return not needed or region.area_px >= _SMALL_PX or _contrast(region, image) >= needed


def _contrast(region: Region, image: Pixels) -> float:
    """Returns the contrast of a region's strongest tenth with the steel nearby."""
    surround = region.box.grown(_SURROUND_PX).clipped(image.shape)
    # The brighter steel counts, because the defect may reach beyond its mark.
    steel = max(float(np.quantile(image[surround.slices], _STEEL_QUANTILE)), 1.0)
    differences = np.abs(image[region.box.slices][region.mask] - steel)
    return float(np.quantile(differences, _MARK_QUANTILE)) / steel


def _components(marked: Mask, min_cells: float) -> Iterator[tuple[Box, Mask]]:
    """Yields each connected group of at least `min_cells`, as its box and its cells in that box."""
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
    """Yields the parts of a mark, each with the number of its type.

    A mark takes its commonest type. A sure part of another type, such as a hole in a stain, is
    split off.
    """
    types = maps.type[box.slices]
    certainty = maps.certainty[box.slices]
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
    confidence = float(both.max()) / 255**2
    return Region.of_cells(name, severity, confidence, box, cells, maps.stride, shape)
