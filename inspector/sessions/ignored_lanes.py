"""Says where a session's ignored lanes lay on each coil."""

from typing import NamedTuple

from inspector.domain.frames import View
from inspector.domain.pixels import Span
from inspector.sessions.session import Session


class IgnoredLane(NamedTuple):
    """One camera's ignored lane on one coil.

    `from_mm` and `to_mm` count from the strip's left edge, as a defect's place does. The strip
    wanders, so they are means over the coil. They may lie beside the strip.
    """

    coil_key: int
    view: View
    columns: Span
    from_mm: float
    to_mm: float


def ignored_lanes(session: Session, coil_key: int | None = None) -> list[IgnoredLane]:
    """Returns the lanes of one coil, or of every coil."""
    if not any(view.ignored_columns for view in session.views):
        return []
    lanes = []
    for edge in session.frames.mean_edges(coil_key):
        view = session.views[edge.camera]
        for columns in view.ignored_columns:
            from_mm, to_mm = (view.across_mm(column) - edge.edge_mm for column in columns)
            lanes.append(IgnoredLane(edge.coil, view, columns, from_mm, to_mm))
    return lanes
