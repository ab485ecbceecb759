"""Works out a camera's scale from two points that are a known length apart."""

from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from inspector.domain.errors import InspectorError
from inspector.ui.cameras.measures import Measures

MIN_DISTANCE_PX = 20
_SCALE_DECIMALS = 4
_POINT_ERROR_PX = 1


class Method(Enum):
    ACROSS = "Two points across"
    ALONG = "Two points along"
    EDGE = "One edge and a target"
    WIDTH = "The strip's width"

    @property
    def clicks(self) -> int:
        return {Method.EDGE: 1, Method.WIDTH: 0}.get(self, 2)


class Point(NamedTuple):
    x: float
    y: float


@dataclass(frozen=True)
class MeasuredScale:
    direction: str  # `across` or `along`.
    distance_px: float
    mm_per_px: float
    offset_mm: float | None  # Where the image's first column lies across the line.

    @property
    def error_share(self) -> float:
        return _POINT_ERROR_PX / self.distance_px

    @property
    def camera_keys(self) -> dict[str, Any]:
        keys = {"mm_per_px": {self.direction: self.mm_per_px}}
        if self.offset_mm is not None:
            keys["offset_mm"] = {"across": self.offset_mm}
        return keys


def ends_of(method: Method, clicked: list[Point], measures: Measures) -> tuple[Point, Point]:
    """Returns the two ends of the known length. The first is the edge, or else the left one."""
    if len(clicked) < method.clicks:
        wanted = "the target" if method is Method.EDGE else "both ends of the known length"
        raise InspectorError(f"Click {wanted} in the picture.")
    if method is Method.WIDTH:
        left, right = measures.edges()
        if left is None or right is None:
            raise InspectorError("Both edges must be in view. Otherwise choose another way.")
        middle = len(measures.image) / 2
        return Point(left, middle), Point(right, middle)
    if method is Method.EDGE:
        target = clicked[0]
        edges = [edge for edge in measures.edges(int(target.y)) if edge is not None]
        if not edges:
            raise InspectorError("No edge was found beside the target. Use two points across.")
        return Point(min(edges, key=lambda edge: abs(edge - target.x)), target.y), target
    first, second = sorted(clicked)
    return first, second


def work_out(
    method: Method, ends: tuple[Point, Point], *, length_mm: float, first_at_mm: float | None
) -> MeasuredScale:
    """`first_at_mm` is where the first end lies across the line, if that is known."""
    first, second = ends
    direction = "along" if method is Method.ALONG else "across"
    distance_px = abs(second.y - first.y if method is Method.ALONG else second.x - first.x)
    if distance_px < MIN_DISTANCE_PX:
        raise InspectorError(f"The ends must be at least {MIN_DISTANCE_PX} px apart {direction}.")
    if length_mm <= 0:
        raise InspectorError(f"The ends are {distance_px:.1f} px apart. Give their distance.")
    mm_per_px = round(length_mm / distance_px, _SCALE_DECIMALS)
    if first_at_mm is None or method is Method.ALONG:
        return MeasuredScale(direction, distance_px, mm_per_px, offset_mm=None)
    offset_mm = round(first_at_mm - first.x * mm_per_px, 1)
    if offset_mm < 0:
        raise InspectorError(
            f"The picture would begin {-offset_mm:.1f} mm left of the line's zero. "
            "Measure every camera from a zero that is further left."
        )
    return MeasuredScale(direction, distance_px, mm_per_px, offset_mm)
