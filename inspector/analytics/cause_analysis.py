"""Gathers what a search for causes needs from the selected history."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from inspector.analytics.cause_statistics import MIN_BLOCKS, find_associations, find_repeats
from inspector.analytics.selection import Selection
from inspector.analytics.subgroups import Subgroups, load_subgroups, table_of
from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats
from inspector.sessions.records import CAMERA_VALUE_PREFIX

PROFILE_BINS = 40
_MAX_DEFECTS = 100_000
_MAX_COILS = 60  # The latest ones. A roll that marked earlier ones has been changed since.
_BLOCK_SEGMENTS = 10
_MAX_SEGMENTS = 10_000


@dataclass(frozen=True, eq=False)
class CauseAnalysis:
    pareto: list[tuple[str, int]]
    profile: Floats  # Defects in each of equal lanes, from the left edge to the right.
    repeats: list[str]
    associations: list[str]
    enough_for_associations: bool

    @property
    def no_associations(self) -> str:
        needs = f"This needs readings, over at least {MIN_BLOCKS} coils or long stretches."
        return "None stands out." if self.enough_for_associations else needs

    @property
    def headline(self) -> str:
        total = sum(count for _, count in self.pareto)
        commonest = [f"{type_label(n)} is commonest, at {c / total:.0%}." for n, c in self.pareto]
        return [*self.repeats, *self.associations, *commonest, "No defects."][0]


def pareto_of(selection: Selection) -> list[tuple[str, int]]:
    """By type, commonest first."""
    where, values = selection.filter.of_defects
    keys, counts = {record.coil.key for record in selection.coils}, Counter[str]()
    for session in selection.sessions:
        for span in selection.spans:
            if span[0] <= session.started_at and session.last_time <= span[1]:
                source = f"total(count) FROM tallies WHERE {where}", values
            elif span[0] <= session.last_time and session.started_at <= span[1]:
                source = (
                    f"count(*) FROM defects WHERE {where} AND time BETWEEN ? AND ?",
                    (*values, *span),
                )
            else:
                continue
            by_coil = selection.filter.product is not None
            query = f"SELECT {'coil' if by_coil else 'NULL'}, type, {source[0]} GROUP BY 1, 2"
            for coil, name, count in session.query(query, *source[1]):
                counts[name] += int(count) * (coil is None or coil in keys)
    return (+counts).most_common()


def leads_of(selection: Selection) -> CauseAnalysis:
    pareto, rows = pareto_of(selection), _latest_defects(selection)
    across = np.clip(rows[:, 3] / np.maximum(rows[:, 4], 1), 0, 1)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    parts = np.split(rows, np.flatnonzero(np.diff(rows[:, :2], axis=0).any(axis=1)) + 1)
    sides = (
        ("top" if p[0, 1] else "bottom", p[:, 2], p[:, 3])
        for p in parts[-2 * _MAX_COILS :]
        if len(p)
    )
    rolls_mm = selection.station.quality.roll_diameters_mm
    blocks = _blocks(selection)
    counts = {name: blocks.tally("count", "type = ?", name) for name, _ in pareto}
    # Defects change what a camera measures, so those values cannot be their causes.
    names = [n for n in reading_names(selection) if not n.startswith(CAMERA_VALUE_PREFIX)]
    levels = {name: _means(blocks.samples(name)) for name in names}
    models = (model for session in selection.sessions for _, model in session.models().values())
    taken = {parameter.name for model in models for parameter in model.parameters}
    return CauseAnalysis(
        pareto,
        np.histogram(across, PROFILE_BINS, (0, 1))[0],
        [repeat.describe(rolls_mm) for repeat in find_repeats(sides)],
        [
            found.describe()
            for found in find_associations(counts, blocks.inspected_m, levels, taken)
        ],
        len(blocks) >= MIN_BLOCKS and bool(levels),
    )


def reading_names(selection: Selection) -> list[str]:
    names: set[str] = set()
    for session in selection.sessions[-3:]:
        name = ""
        while name := session.value("SELECT min(name) FROM samples WHERE name > ?", name):
            names.add(name)
    return sorted(names)


def _blocks(selection: Selection) -> Subgroups:
    """Coils, or parts of long ones, from as many of the latest sessions as are plenty."""
    count, since = 0, selection.filter.since
    for session in reversed(selection.sessions):
        count += session.value("SELECT count(*) FROM segments")
        if count > _MAX_SEGMENTS:
            since = max(since, session.started_at)
            break
    recent = Selection(
        selection.sessions, replace(selection.filter, since=since), selection.station
    )
    return load_subgroups(recent, segments_each=_BLOCK_SEGMENTS)


def _latest_defects(selection: Selection) -> Floats:
    where, values = selection.filter.of_defects
    keys = [record.coil.key for record in selection.coils]
    found = np.empty((0, 6))
    for session in reversed(selection.sessions):
        query = (
            "SELECT coil, side = 'top', position_m + length_mm / 2000, across_mm, strip_mm, time "
            f"FROM defects WHERE {where} AND time BETWEEN ? AND ? ORDER BY time DESC LIMIT ?"
        )
        span = (selection.filter.since, selection.filter.until, _MAX_DEFECTS - len(found))
        rows = table_of([session.query(query, *values, *span)], 6)
        found = np.vstack(
            [found, rows[np.isin(rows[:, 0], keys) & selection.in_time(rows[:, 5], rows[:, 5])]]
        )
        if len(found) >= _MAX_DEFECTS:
            break
    return found


def _means(samples: Floats) -> Floats:
    known = np.isfinite(samples).sum(axis=1)
    return np.where(known > 0, np.nansum(samples, axis=1) / np.maximum(known, 1), np.nan)
