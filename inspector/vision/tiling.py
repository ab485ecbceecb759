"""Cuts a large picture into overlapping tiles whose results meet exactly."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from inspector.domain.pixels import Box

TILE_PX = 3072


class Tile(NamedTuple):
    """The network is given `seen`, and its result is kept for `kept`."""

    seen: Box
    kept: Box


def tiles(
    shape: tuple[int, int], align_px: int, reach_px: int, tile_px: int = TILE_PX
) -> list[Tile]:
    """Kept parts cover `shape` once, and lie at least `reach_px` from any cut.

    Each starts on the network's grid, so it holds what one pass over the whole picture would.
    """
    rows, columns = shape
    halo = round_up(reach_px, align_px)
    tile_px = max(round_up(tile_px, align_px), 3 * halo)
    # A frame that is short along the strip can be much wider for the same memory.
    widest = round_up(tile_px * tile_px // min(rows, tile_px), align_px)
    return [
        Tile(Box(x[0], y[0], x[3], y[3]), Box(x[1], y[1], x[2], y[2]))
        for y, x in product(_spans(rows, tile_px, halo), _spans(columns, widest, halo))
    ]


def round_up(length: int, step: int) -> int:
    return -(-length // step) * step


def _spans(length: int, tile_px: int, halo: int) -> Iterator[tuple[int, int, int, int]]:
    """Where each tile is seen from, kept from, kept to and seen to."""
    kept_from = 0
    while kept_from < length:
        seen_from = max(kept_from - halo, 0)
        seen_to = min(seen_from + tile_px, length)
        kept_to = length if seen_to == length else seen_to - halo
        yield seen_from, kept_from, kept_to, seen_to
        kept_from = kept_to
