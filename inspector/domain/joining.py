"""Joins regions across frame borders, so that one mark is one defect."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from inspector.domain.findings import Findings, Region
from inspector.domain.pixels import Box

# The network sees less at a frame's border, so a mark may stop this short of it, or step aside.
_SLACK_PX = 6


@dataclass(eq=False)
class Track:
    """The regions of one defect so far. Rows in `box` count from the joiner's first frame."""

    id: int
    box: Box
    area_px: int = 0
    severity: int = 0
    confidence: float = 0.0
    critical: bool = False
    at_edge: bool = False
    votes: Counter[str] = field(default_factory=Counter)
    # The ids of tracks that the last frame showed to be parts of this one.
    absorbed: list[int] = field(default_factory=list)

    @property
    def type(self) -> str:
        return self.votes.most_common(1)[0][0]

    def take(self, other: "Track") -> None:
        """Adds another track. Once any part is critical, only critical parts decide the type."""
        if other.critical and not self.critical:
            self.votes = Counter()
            self.confidence = 0.0
            self.critical = True
        if other.critical == self.critical:
            self.votes += other.votes
            self.confidence = max(self.confidence, other.confidence)
        self.box = self.box.union(other.box)
        self.area_px += other.area_px
        self.at_edge |= other.at_edge
        self.severity = max(self.severity, other.severity)


class Joiner:
    """Keeps only what touches the last frame's end, so an endless scratch costs no memory."""

    def __init__(
        self, critical_types: Collection[str] = (), ids: Iterator[int] | None = None
    ) -> None:
        self._critical_types = critical_types
        self._ids = ids or count(1)
        self._open: list[tuple[Track, range]] = []
        self._columns = 0
        self.rows = 0

    def cut(self) -> None:
        """Ends every track, because the next frame does not adjoin the last."""
        self._open = []

    def cut_long(self, max_rows: int) -> None:
        """Ends the tracks at a new coil. Only a short critical defect goes on."""
        self._open = [
            (track, end)
            for track, end in self._open
            if track.critical and track.box.height <= max_rows
        ]

    @property
    def has_open_critical(self) -> bool:
        """Whether a critical defect touches the end of the last frame."""
        return any(track.critical for track, _ in self._open)

    def add(self, findings: Findings) -> list[Track]:
        """Takes a frame's findings. Returns the track of each region, in the regions' order."""
        rows, columns = findings.shape
        if columns != self._columns:
            self.cut()
        for track, _ in self._open:
            track.absorbed = []
        tracks: list[Track] = []
        for region in findings.regions:
            piece = self._piece(region)
            start = _columns_within(region, 0, _SLACK_PX)
            met = {t for t, end in self._open if start and _continues(t, end, piece, start)}
            if not met:
                piece.id = next(self._ids)
                tracks.append(piece)
                continue
            oldest, *others = sorted(met, key=lambda track: track.id)
            for other in others:
                oldest.take(other)
                oldest.absorbed += [other.id, *other.absorbed]
            if others:
                self._open = [(oldest if t in met else t, end) for t, end in self._open]
                tracks = [oldest if track in met else track for track in tracks]
            oldest.take(piece)
            tracks.append(oldest)
        ends = (_columns_within(region, rows - _SLACK_PX, rows) for region in findings.regions)
        self._open = [(track, end) for track, end in zip(tracks, ends, strict=True) if end]
        self._columns = columns
        self.rows += rows
        return tracks

    def _piece(self, region: Region) -> Track:
        box = region.box.moved(0, self.rows)
        return Track(
            id=0,
            box=box._replace(top=box.top - region.rows_before),
            area_px=region.area_px + region.rows_before * box.width,
            severity=region.severity,
            confidence=region.confidence,
            critical=region.type in self._critical_types,
            at_edge=region.at_edge,
            votes=Counter({region.type: region.area_px}),
        )


def _columns_within(region: Region, top: int, bottom: int) -> range:
    """Returns the columns that a region spans between two rows of its frame."""
    if region.box.top >= bottom or region.box.bottom <= top:
        return range(0)
    rows = region.mask[max(top - region.box.top, 0) : bottom - region.box.top]
    marked = np.flatnonzero(rows.any(axis=0)) + region.box.left
    return range(marked[0], marked[-1] + 1)


def _continues(track: Track, end: range, piece: Track, start: range) -> bool:
    slack = _SLACK_PX if track.type == piece.type else 0
    if start.start >= end.stop + slack or end.start >= start.stop + slack:
        return False
    if track.critical == piece.critical:
        return True
    # The cut-off tip of a hole is often given another type. A long scratch into one is not its tip.
    critical, other = (track, piece) if track.critical else (piece, track)
    return other.area_px <= critical.area_px
