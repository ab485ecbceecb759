"""Divides the history into subgroups of inspected strip, so that a gap is never an improvement.

A segment is the stored unit: one length of `subgroup_m` on one coil. A subgroup is one segment,
several, or a whole coil.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inspector.analytics.selection import Selection
from inspector.domain.pixels import Floats
from inspector.sessions.queries.criteria import DefectCriteria
from inspector.sessions.queries.query import joined, taken
from inspector.sessions.queries.segments import Amount, SegmentAmounts, SegmentSamples
from inspector.sessions.records import SAMPLES_PER_SEGMENT
from inspector.sessions.session import Session

_MIN_INSPECTED_SHARE = 0.2  # A subgroup of one segment is left out if less of it was inspected.
_CODES_PER_COIL = 2**32
_NOT_FOUND = -1


class _SegmentParts(NamedTuple):
    """Holds each session's part of each segment. A segment may lie in two sessions."""

    coil: Floats
    segment: Floats
    session: Floats
    time: Floats
    inspected_m: Floats
    strip_mm2: Floats
    subgroup_m: Floats


class _SegmentIndex:
    """Numbers the segments, in the order of their coils and of their places on a coil."""

    def __init__(self, coils: Floats, segments: Floats) -> None:
        self._coils = np.unique(coils)
        self._codes, self.of_parts = np.unique(self._code(coils, segments), return_inverse=True)

    def find(self, coils: Floats, segments: Floats) -> Floats:
        """Returns the number of each segment, or `_NOT_FOUND`."""
        if len(self._codes) == 0:
            return np.full(len(coils), _NOT_FOUND)
        codes = self._code(coils, segments)
        nearest = np.minimum(np.searchsorted(self._codes, codes), len(self._codes) - 1)
        is_known = (self._codes[nearest] == codes) & np.isin(coils, self._coils)
        return np.where(is_known, nearest, _NOT_FOUND)

    def groups(self, segments_each: int | None) -> Floats:
        """Returns a group number for each segment. No group spans two coils."""
        coil_numbers, segments = np.divmod(self._codes, _CODES_PER_COIL)
        group_on_coil = segments // segments_each if segments_each else 0
        group_codes = coil_numbers * _CODES_PER_COIL + group_on_coil
        _, groups = np.unique(group_codes, return_inverse=True)
        return np.asarray(groups)

    def _code(self, coils: Floats, segments: Floats) -> Floats:
        coil_numbers = np.searchsorted(self._coils, coils)
        return np.asarray(coil_numbers * _CODES_PER_COIL + segments.astype(np.int64))


@dataclass(frozen=True, eq=False)
class Subgroups:
    """Each array has one entry for each subgroup, oldest first."""

    selection: Selection
    coil: Floats  # Keys are small enough to stay exact as floats.
    segment: Floats  # The first of its segments.
    session: Floats  # An index into the selection's sessions.
    time: Floats
    inspected_m: Floats
    strip_mm2: Floats
    _used_sessions: list[Session]
    _index: _SegmentIndex
    _group_of_segment: Floats  # It is `_NOT_FOUND` for a segment that is left out.

    def __len__(self) -> int:
        return len(self.coil)

    def session_of(self, index: int) -> Session:
        return self.selection.sessions[int(self.session[index])]

    def defect_counts(self, *, type_name: str | None = None, min_severity: int = 1) -> Floats:
        """Counts the selected defects in each subgroup. The arguments narrow the selection."""
        criteria = self.selection.filter.defect_criteria
        narrowed = replace(
            criteria,
            type=type_name or criteria.type,
            min_severity=max(min_severity, criteria.min_severity),
        )
        return self._sum(narrowed, "count")

    def defect_areas_mm2(self) -> Floats:
        return self._sum(self.selection.filter.defect_criteria, "area_mm2")

    def samples(self, name: str) -> Floats:
        """Returns five values of a reading for each subgroup, spread over its length.

        A missing value is NaN.
        """
        parts = (session.segments.samples(name) for session in self._used_sessions)
        stored = joined(SegmentSamples, parts)
        segments = self._index.find(stored.coil, stored.segment)
        by_segment = np.full((len(self._group_of_segment), SAMPLES_PER_SEGMENT), np.nan)
        for slot, values in enumerate(stored.slots):
            # A segment that lies in two sessions has some of its values in each.
            is_known = (segments != _NOT_FOUND) & np.isfinite(values)
            by_segment[segments[is_known], slot] = values[is_known]
        is_used = self._group_of_segment != _NOT_FOUND
        in_order = by_segment[is_used].ravel()
        # A subgroup of n segments takes every nth of its values.
        segment_counts = np.bincount(self._group_of_segment[is_used])
        starts = (np.cumsum(segment_counts) - segment_counts) * SAMPLES_PER_SEGMENT
        offsets = segment_counts[:, None] * np.arange(SAMPLES_PER_SEGMENT)
        return np.asarray(in_order[starts[:, None] + offsets])

    def _sum(self, criteria: DefectCriteria, amount: Amount) -> Floats:
        parts = (session.segments.amounts(criteria, amount) for session in self._used_sessions)
        stored = joined(SegmentAmounts, parts)
        segments = self._index.find(stored.coil, stored.segment)
        is_known = segments != _NOT_FOUND
        groups = self._group_of_segment[segments[is_known]]
        amounts = stored.amount[is_known]
        is_used = groups != _NOT_FOUND
        return np.bincount(groups[is_used], weights=amounts[is_used], minlength=len(self))


def load_subgroups(selection: Selection, *, segments_each: int | None = 1) -> Subgroups:
    """Returns the selection's subgroups. If `segments_each` is None, each coil is one."""
    parts = _selected_parts(selection)
    index = _SegmentIndex(parts.coil, parts.segment)
    group_of_segment = index.groups(segments_each)
    group_of_part = group_of_segment[index.of_parts]
    _, first_indices = np.unique(group_of_part, return_index=True)
    firsts = taken(parts, first_indices)
    count = len(first_indices)
    inspected_m = np.bincount(group_of_part, weights=parts.inspected_m, minlength=count)
    strip_mm2 = np.bincount(group_of_part, weights=parts.strip_mm2, minlength=count)
    min_inspected_m = _MIN_INSPECTED_SHARE * firsts.subgroup_m if segments_each == 1 else 0.0
    is_kept = (inspected_m >= min_inspected_m) & (strip_mm2 > 0)
    new_numbers = np.where(is_kept, np.cumsum(is_kept) - 1, _NOT_FOUND)
    return Subgroups(
        selection=selection,
        coil=firsts.coil[is_kept],
        segment=firsts.segment[is_kept],
        session=firsts.session[is_kept],
        time=firsts.time[is_kept],
        inspected_m=inspected_m[is_kept],
        strip_mm2=strip_mm2[is_kept],
        _used_sessions=[selection.sessions[int(number)] for number in np.unique(parts.session)],
        _index=index,
        _group_of_segment=new_numbers[group_of_segment],
    )


def _selected_parts(selection: Selection) -> _SegmentParts:
    side = selection.filter.side
    each_session = (
        _parts_in(session, number, side) for number, session in enumerate(selection.sessions)
    )
    parts = joined(_SegmentParts, each_session)
    coil_keys = [record.coil.key for record in selection.coils]
    is_selected = np.isin(parts.coil, coil_keys) & selection.in_time(parts.time, parts.time)
    return taken(parts, is_selected)


def _parts_in(session: Session, session_number: int, side: str | None) -> _SegmentParts:
    strip = session.segments.strip(side)
    side_count = 1 if side else len({view.side for view in session.views})
    return _SegmentParts(
        coil=strip.coil,
        segment=strip.segment,
        session=np.full_like(strip.coil, session_number),
        time=strip.time,
        inspected_m=strip.inspected_m / side_count,
        strip_mm2=strip.strip_mm2,
        subgroup_m=np.full_like(strip.coil, session.settings.quality.subgroup_m),
    )
