"""Array and rectangle types shared by every layer. The strip runs down the rows."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs return a union of dtypes, so these aliases name the dtype and do not enforce it.
Pixels: TypeAlias = NDArray[Any]  # uint8
Floats: TypeAlias = NDArray[Any]  # float32
Mask: TypeAlias = NDArray[Any]  # bool
Span: TypeAlias = tuple[int, int]  # The first of some columns, and the first column after them.


def spans_of(chosen: Mask, offset: int = 0) -> tuple[Span, ...]:
    """Returns each run of chosen columns. The mask starts at the column `offset`."""
    borders = np.flatnonzero(np.diff(chosen, prepend=False, append=False)) + offset
    return tuple((first, stop) for first, stop in borders.reshape(-1, 2).tolist())


class Box(NamedTuple):
    """A rectangle in pixels. `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def sized(cls, left: int, top: int, width: int, height: int) -> "Box":
        """Makes a box from a rectangle as OpenCV gives it."""
        return cls(left, top, left + width, top + height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def moved(self, across: int, along: int) -> "Box":
        return Box(self.left + across, self.top + along, self.right + across, self.bottom + along)

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def clipped(self, shape: tuple[int, ...]) -> "Box":
        """Returns the part that lies in an image of this shape, which may be empty."""
        rows, columns = shape[:2]
        left, right = (min(max(x, 0), columns) for x in (self.left, self.right))
        top, bottom = (min(max(y, 0), rows) for y in (self.top, self.bottom))
        return Box(left, top, right, bottom)

    def union(self, other: "Box") -> "Box":
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )
