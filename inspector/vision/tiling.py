"""Cuts a large image into overlapping tiles whose results meet exactly."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from inspector.domain.pixels import Box

TILE_PX = 3072


class Tile(NamedTuple):
    """A part of an image. The network is given `seen`, and its result is kept for `kept`."""

    seen: Box
    kept: Box


class _Span(NamedTuple):
    """Holds a tile's extent along one axis."""

    seen_from: int
    kept_from: int
    kept_to: int
    seen_to: int


def tiles(
    shape: tuple[int, int], align_px: int, reach_px: int, tile_px: int = TILE_PX
) -> list[Tile]:
    """Returns tiles whose kept parts cover `shape` once, and lie at least `reach_px` from any cut.

    Each starts on the network's grid, so it holds what one pass over the whole image would.
    """
    rows, columns = shape
    halo = round_up(reach_px, align_px)
    tile_px = max(round_up(tile_px, align_px), 3 * halo)
    # A frame that is short along the strip can be much wider for the same memory.
    widest = round_up(tile_px * tile_px // min(rows, tile_px), align_px)
    return [
        Tile(
            seen=Box(x.seen_from, y.seen_from, x.seen_to, y.seen_to),
            kept=Box(x.kept_from, y.kept_from, x.kept_to, y.kept_to),
        )
        for y, x in product(_spans(rows, tile_px, halo), _spans(columns, widest, halo))
    ]


def round_up(length: int, step: int) -> int:
    return -(-length // step) * step


def _spans(length: int, tile_px: int, halo: int) -> Iterator[_Span]:
    kept_from = 0
    while kept_from < length:
        seen_from = max(kept_from - halo, 0)
        seen_to = min(seen_from + tile_px, length)
        kept_to = length if seen_to == length else seen_to - halo
        yield _Span(seen_from, kept_from, kept_to, seen_to)
        kept_from = kept_to
