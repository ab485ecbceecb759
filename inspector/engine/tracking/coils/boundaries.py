"""Where one coil ends and the next begins is never exact. These are the holds that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.coils import Coil

UNSEEN_CHANGE = "The change of coil was not seen as it happened, so its place is a guess"
LOST_CHANGE = "Its feed was interrupted, so a change of coil may have been missed"
NEAR_CHANGE = "A critical defect or a gap lies where the coil changes, and may be on this one"
SHORT_ID = "An id at its head or tail lasted only a moment, so that end is a guess"
REPEATED_ID = "An id was given twice, so this may be one of several parts of a coil"
UNSURE_END = "The station stopped before the next coil's id had lasted 2 s"
UNKNOWN_ID = "The plant gave no id for some or all of it"


@dataclass(frozen=True)
class Boundary:
    """The head of one coil. The strip from `early_m` to `late_m` may belong to either coil."""

    early_m: float
    late_m: float
    was_unseen: bool = False
    may_follow_lost_change: bool = False
    is_settled: bool = True  # Until then, the new id may turn out to be a blip.
    is_from_feed: bool = False


class HeldStretch(NamedTuple):
    """Strip that holds the coil which it is on."""

    start_m: float
    end_m: float


def boundary_doubts(
    boundary: Boundary, coil: Coil, held: Iterable[HeldStretch], *, is_tail: bool
) -> list[str]:
    """Returns the reasons to hold the coil before a boundary, or the coil after it."""
    doubts = []
    if boundary.was_unseen:
        doubts.append(UNSEEN_CHANGE)
    if boundary.may_follow_lost_change and is_tail:
        doubts.append(LOST_CHANGE)
    has_own_reason = doubts or coil.critical or coil.gap_m or coil.doubts
    is_near = any(each.start_m < boundary.late_m and boundary.early_m < each.end_m for each in held)
    if is_near and boundary.early_m < boundary.late_m and not has_own_reason:
        doubts.append(NEAR_CHANGE)
    return doubts
