"""Searches the selected history for the causes of its defects."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from inspector.analytics.associations import MIN_BLOCKS, find_associations
from inspector.analytics.repeats import find_repeats
from inspector.analytics.selection import Selection
from inspector.analytics.subgroups import Subgroups, load_subgroups
from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats
from inspector.sessions.queries.criteria import TypeCount
from inspector.sessions.queries.defects import DefectPlaces
from inspector.sessions.queries.query import joined, taken
from inspector.sessions.records import CAMERA_VALUE_PREFIX
from inspector.sessions.session import Session

PROFILE_BINS = 40
_MAX_DEFECTS = 100_000
_MAX_COIL_SIDES = 120  # A roll that marked earlier coils has been changed since.
_SEGMENTS_PER_BLOCK = 10
_MAX_SEGMENTS = 10_000


@dataclass(frozen=True, eq=False)
class CauseAnalysis:
    pareto: list[tuple[str, int]]
    profile: Floats  # The number of defects in equal bands, from the left edge to the right.
    repeats: list[str]
    associations: list[str]
    enough_for_associations: bool

    @property
    def no_associations(self) -> str:
        """Says why no association is listed."""
        if self.enough_for_associations:
            return "None stands out."
        return f"This needs readings, over at least {MIN_BLOCKS} coils or long stretches."

    @property
    def headline(self) -> str:
        findings = [*self.repeats, *self.associations]
        if findings:
            return findings[0]
        if not self.pareto:
            return "No defects."
        type_name, count = self.pareto[0]
        total = sum(count for _, count in self.pareto)
        return f"{type_label(type_name)} is commonest, at {count / total:.0%}."


def analyse_causes(selection: Selection) -> CauseAnalysis:
    """Returns what points to a cause: common types, places, repeats and associations."""
    pareto = pareto_of(selection)
    places = _latest_places(selection)
    share_across = np.clip(places.across_mm / np.maximum(places.strip_mm, 1), 0, 1)
    profile, _ = np.histogram(share_across, bins=PROFILE_BINS, range=(0, 1))
    rolls_mm = selection.station.quality.roll_diameters_mm
    repeats = find_repeats(_coil_sides(places))

    blocks = _blocks(selection)
    counts = {name: blocks.defect_counts(type_name=name) for name, _ in pareto}
    # Defects change what a camera measures, so those values cannot be their causes.
    names = [name for name in reading_names(selection) if not name.startswith(CAMERA_VALUE_PREFIX)]
    levels = {name: _row_means(blocks.samples(name)) for name in names}
    associations = find_associations(counts, blocks.inspected_m, levels, _model_inputs(selection))
    return CauseAnalysis(
        pareto=pareto,
        profile=profile,
        repeats=[repeat.describe(rolls_mm) for repeat in repeats],
        associations=[association.describe() for association in associations],
        enough_for_associations=len(blocks) >= MIN_BLOCKS and bool(levels),
    )


def pareto_of(selection: Selection) -> list[tuple[str, int]]:
    """Returns the number of defects of each type, commonest first."""
    coil_keys = {record.coil.key for record in selection.coils}
    counts: Counter[str] = Counter()
    for session in selection.sessions:
        for found in _type_counts(selection, session):
            is_selected = found.coil is None or found.coil in coil_keys
            counts[found.type] += int(found.defects) if is_selected else 0
    return [(name, count) for name, count in counts.most_common() if count > 0]


def reading_names(selection: Selection) -> list[str]:
    names: set[str] = set()
    for session in selection.recent_sessions:
        names.update(session.segments.sample_names())
    return sorted(names)


def _type_counts(selection: Selection, session: Session) -> Iterator[TypeCount]:
    """Yields the counts of a session. It reads single defects only for a part of a session."""
    criteria = selection.filter.defect_criteria
    by_coil = selection.filter.product is not None
    last_time = session.last_time
    for since, until in selection.spans:
        if since <= session.started_at and last_time <= until:
            yield from session.segments.type_counts(criteria, by_coil=by_coil)
        elif since <= last_time and session.started_at <= until:
            yield from session.defects.type_counts(
                criteria, since=since, until=until, by_coil=by_coil
            )


def _model_inputs(selection: Selection) -> set[str]:
    """Returns the names of the parameters that any of the sessions' models takes."""
    models = {use.model for session in selection.sessions for use in session.models().values()}
    return {parameter.name for model in models for parameter in model.parameters}


def _blocks(selection: Selection) -> Subgroups:
    """Returns coils, or parts of long ones, from as many of the latest sessions as are needed."""
    segment_count = 0
    since = selection.filter.since
    for session in reversed(selection.sessions):
        segment_count += session.segments.count()
        if segment_count > _MAX_SEGMENTS:
            since = max(since, session.started_at)
            break
    recent_filter = replace(selection.filter, since=since)
    recent = Selection(selection.sessions, recent_filter, selection.station)
    return load_subgroups(recent, segments_each=_SEGMENTS_PER_BLOCK)


def _latest_places(selection: Selection) -> DefectPlaces:
    wanted = selection.filter
    coil_keys = {record.coil.key for record in selection.coils}
    parts = []
    count = 0
    for session in reversed(selection.sessions):
        places = session.defects.latest_places(
            wanted.defect_criteria,
            since=wanted.since,
            until=wanted.until,
            limit=_MAX_DEFECTS - count,
        )
        keys_here = list(coil_keys.intersection(np.unique(places.coil).tolist()))
        is_selected = np.isin(places.coil, keys_here) & selection.in_time(places.time, places.time)
        parts.append(taken(places, is_selected))
        count += int(is_selected.sum())
        if count >= _MAX_DEFECTS:
            break
    return joined(DefectPlaces, parts)


def _coil_sides(places: DefectPlaces) -> Iterator[tuple[str, Floats, Floats]]:
    """Yields each side of the latest coils, with its defects' places along and across."""
    order = np.lexsort((places.is_top, places.coil))
    if len(order) == 0:
        return
    changes = (np.diff(places.coil[order]) != 0) | (np.diff(places.is_top[order]) != 0)
    sides = np.split(order, np.flatnonzero(changes) + 1)
    for indices in sides[-_MAX_COIL_SIDES:]:
        side = "top" if places.is_top[indices[0]] else "bottom"
        yield side, places.middle_m[indices], places.across_mm[indices]


def _row_means(samples: Floats) -> Floats:
    """Returns the mean of each row's known values, or NaN if it has none."""
    known = np.isfinite(samples).sum(axis=1)
    return np.where(known > 0, np.nansum(samples, axis=1) / np.maximum(known, 1), np.nan)
