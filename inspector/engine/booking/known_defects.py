"""Deals with images that show strip again, so that one hole is one defect."""

from collections import OrderedDict
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from inspector.domain.defects import Defect
from inspector.domain.findings import Findings, Region
from inspector.domain.frames import View
from inspector.engine.tracking.positioning.positioned import Overlap

_MAX_KNOWN = 50
_ACROSS_SLACK_MM = 15.0


class KnownDefect(NamedTuple):
    """Where a critical defect lies. `left_mm` and `right_mm` count across the line."""

    side: str
    start_m: float
    end_m: float
    left_mm: float
    right_mm: float

    @classmethod
    def of(cls, defect: Defect, edge_mm: float) -> "KnownDefect":
        """`edge_mm` is where the strip's left edge lies."""
        left_mm = edge_mm + defect.across_mm - defect.width_mm / 2
        return cls(defect.side, defect.run_m, defect.end_run_m, left_mm, left_mm + defect.width_mm)


class KnownDefects:
    """The latest critical defects, by id."""

    def __init__(self, saved: dict[int, KnownDefect]) -> None:
        self.places = OrderedDict(saved)

    def add(self, defect_id: int, place: KnownDefect) -> None:
        self.places[defect_id] = place
        self.places.move_to_end(defect_id)
        if len(self.places) > _MAX_KNOWN:
            self.places.popitem(last=False)

    def includes(self, region: Region, view: View, overlap: Overlap) -> bool:
        box = region.box
        start_m = overlap.start_m + view.scale.metres(box.top) - overlap.reach_m
        end_m = overlap.start_m + view.scale.metres(box.bottom) + overlap.reach_m
        left_mm = view.left_mm + box.left * view.scale.across - _ACROSS_SLACK_MM
        right_mm = view.left_mm + box.right * view.scale.across + _ACROSS_SLACK_MM
        return any(
            known.side == view.side
            and known.start_m < end_m
            and start_m < known.end_m
            and known.left_mm < right_mm
            and left_mm < known.right_mm
            for known in self.places.values()
        )


class Split(NamedTuple):
    new: Findings  # Of the new rows alone, which count from zero.
    missed: tuple[Region, ...]  # Critical defects in the known rows that were not found before.


def split_findings(
    findings: Findings,
    overlap: Overlap,
    known: Collection[Region],
    critical_types: Collection[str],
    *,
    continues_defect: bool,
) -> Split:
    """Splits findings into those of the new rows, and those that had been missed before.

    `known` are the regions that are defects already.
    `continues_defect` says that the camera's last frame ended in a defect, which may go on here.
    """
    rows, columns = findings.shape
    new_rows = rows - overlap.rows
    new = []
    missed = []
    for region in findings.regions:
        part = region.below(overlap.rows)
        if part is None:
            is_cut_off = overlap.is_exact and new_rows and region.box.top == 0
            if region.type in critical_types and region not in known and not is_cut_off:
                missed.append(region)
        elif region not in known or (continues_defect and part.box.top == 0):
            new.append(part)
        elif overlap.is_exact and part.area_px > region.area_px / 2:
            new.append(part)  # It is near a known defect, but mostly on strip that is new.
    strip_px = round(findings.strip_px * new_rows / rows)
    rest = replace(findings, shape=(new_rows, columns), strip_px=strip_px, regions=tuple(new))
    return Split(rest, tuple(missed))
