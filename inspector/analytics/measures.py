"""Defines what can be charted, and works out its value for each subgroup."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from inspector.analytics import spc
from inspector.analytics.selection import Selection
from inspector.analytics.subgroups import Subgroups, load_subgroups
from inspector.domain.defects import type_label
from inspector.domain.pixels import Floats

_MAJOR_SEVERITY = 2
RATE = "defects_per_100_m"
AREA = "defect_area_percent"
MIX = "major_or_severe_share"
MEASURES: dict[str, tuple[str, spc.Nature]] = {
    RATE: ("Defects per 100 m", "count"),
    AREA: ("Defect area, %", "amount"),
    MIX: ("Share of defects that are major or severe", "share"),
}


@dataclass(frozen=True)
class ChartQuery:
    """Says which chart is wanted. `measure` is one of `MEASURES`, or a reading's name."""

    measure: str = RATE
    kind: spc.Kind = spc.Kind.DEFAULT
    by_coil: bool = False
    rules: Collection[int] = (1,)
    of: str = ""  # It says which defects are counted, if not all are.

    @property
    def label(self) -> str:
        if self.measure not in MEASURES:
            return type_label(self.measure)
        label, _ = MEASURES[self.measure]
        return f"{label} ({self.of})" if self.of else label

    @property
    def nature(self) -> spc.Nature:
        return MEASURES[self.measure][1] if self.measure in MEASURES else "level"


class Measurements:
    """Holds one measure's value for each subgroup of a selection. They are read only once."""

    def __init__(self, selection: Selection, question: ChartQuery) -> None:
        self.groups = load_subgroups(selection, segments_each=None if question.by_coil else 1)
        self.series = _series(self.groups, question)
        self._coil_keys: dict[str, list[int]] = {}  # By product.
        for record in selection.coils:
            self._coil_keys.setdefault(record.coil.product, []).append(record.coil.key)

    def rows_of(self, product: str | None) -> Floats:
        """Returns the indices of a product's subgroups that have a value. None is any product."""
        wanted = self.series.sizes > 0
        if product is not None:
            wanted &= np.isin(self.groups.coil, self._coil_keys.get(product, []))
        return np.flatnonzero(wanted)


def _series(groups: Subgroups, question: ChartQuery) -> spc.Series:
    """Returns each subgroup's value. A subgroup that has no value has the size 0."""
    samples = None
    if question.measure == RATE:
        amounts = groups.defect_counts()
        sizes = groups.inspected_m / 100
    elif question.measure == AREA:
        amounts = groups.defect_areas_mm2()
        sizes = groups.strip_mm2 / 100
    elif question.measure == MIX:
        amounts = groups.defect_counts(min_severity=_MAJOR_SEVERITY)
        sizes = groups.defect_counts()
    else:
        samples = groups.samples(question.measure)
        amounts = np.nansum(samples, axis=1)
        sizes = np.isfinite(samples).sum(axis=1).astype(float)
    values = amounts / np.where(sizes > 0, sizes, 1)
    return spc.Series(question.nature, values, sizes, samples)
