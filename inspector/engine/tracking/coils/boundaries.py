"""Where one coil ends and the next begins is never exact. These are the holds that follow."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from inspector.domain.coils import Coil
from inspector.domain.messages.codes import Code


@dataclass(frozen=True)
class Boundary:
    """The head of one coil. The strip from `early_m` to `late_m` may belong to either coil."""

    early_m: float
    late_m: float
    was_unseen: bool = False
    may_follow_lost_change: bool = False
    is_settled: bool = True  # Until then, the new id may turn out to be a blip.
    is_from_feed: bool = False
    may_end_lost_blank: bool = False
    lacks_weld: bool = False


class HeldStretch(NamedTuple):
    """Strip that holds the coil which it is on."""

    start_m: float
    end_m: float


def boundary_hold_reasons(
    boundary: Boundary, coil: Coil, held: Iterable[HeldStretch], *, is_tail: bool
) -> list[Code]:
    """Returns the reasons to hold the coil before a boundary, or the coil after it."""
    reasons = []
    if boundary.was_unseen:
        reasons.append(Code.CHANGE_NOT_SEEN)
    if boundary.lacks_weld:
        reasons.append(Code.CHANGE_WITHOUT_WELD)
    may_be_missed = boundary.may_follow_lost_change if is_tail else boundary.may_end_lost_blank
    if may_be_missed:
        reasons.append(Code.CHANGE_MAY_BE_MISSED)
    has_own_reason = reasons or coil.critical or coil.gap_m or coil.hold_reasons
    is_near = any(each.start_m < boundary.late_m and boundary.early_m < each.end_m for each in held)
    if is_near and boundary.early_m < boundary.late_m and not has_own_reason:
        reasons.append(Code.FLAW_AT_CHANGE)
    return reasons
